#include "service/config/syntax/yaml_tree.h"

#include <map>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace cistern::service {
namespace {

using SharedYaml = std::shared_ptr<const YamlNode>;

// Well-formed YAML that a configuration may not use. Throwing is the only way to stop the parser.
struct RefusedYaml : std::runtime_error {
  RefusedYaml(const YAML::Mark& mark, const char* why)
      : std::runtime_error(absl::StrCat(mark.line + 1, ": ", why)) {}
};

// YAML::Load would ignore later documents and `<<`, and let an alias contain itself.
class TreeBuilder final : public YAML::EventHandler {
 public:
  const SharedYaml& root() const { return root_; }

 private:
  using Kind = YamlNode::Kind;

  struct OpenNode {
    YamlNode node;
    YAML::Mark mark;
    YAML::anchor_t anchor;
    std::optional<YamlNode::Child> awaiting_value;
    std::vector<YamlNode::Child> merged;
  };

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp takes a stray ',' for an endless series of empty documents.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "unexpected character");
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { Finish({}, mark, anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw RefusedYaml(mark, "an alias is inside its own anchor");
    Attach(found->second, mark);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      throw RefusedYaml(mark, "tags are not supported; quote a value that starts with '!'");
    }
    Finish({.kind = Kind::kScalar, .text = value}, mark, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kList, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Kind::kMap, mark, anchor);
  }
  void OnMapEnd() override { Close(); }

  void Open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxYamlDepth) throw RefusedYaml(mark, "values are nested too deeply");
    open_.push_back({.node = {.kind = kind}, .mark = mark, .anchor = anchor});
  }

  void Close() {
    OpenNode last = std::move(open_.back());
    open_.pop_back();
    last.node.children.insert(last.node.children.end(), last.merged.begin(), last.merged.end());
    Finish(std::move(last.node), last.mark, last.anchor);
  }

  void Finish(YamlNode node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    node.expanded_bytes += node.text.size() + 16;
    const auto shared = std::make_shared<const YamlNode>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = shared;
    Attach(shared, mark);
  }

  void Attach(const SharedYaml& value, const YAML::Mark& mark) {
    if (open_.empty()) return SetRoot(value, mark);
    OpenNode& parent = open_.back();
    parent.node.expanded_bytes += value->expanded_bytes;
    if (parent.node.expanded_bytes > kMaxExpandedYamlBytes) {
      throw RefusedYaml(mark, "the file holds too many values, counting each use of an alias");
    }
    if (parent.node.kind == Kind::kList) {
      parent.node.children.push_back({.line = mark.line + 1, .value = value});
    } else if (!parent.awaiting_value) {
      if (value->kind != Kind::kScalar) throw YAML::ParserException(mark, "expected a key");
      parent.awaiting_value = YamlNode::Child{.key = value->text, .line = mark.line + 1};
    } else if (auto child = *std::exchange(parent.awaiting_value, {}); child.key != "<<") {
      child.value = value;
      parent.node.children.push_back(std::move(child));
    } else if (value->kind == Kind::kList) {
      for (const YamlNode::Child& item : value->children) Merge(*item.value, mark, parent);
    } else {
      Merge(*value, mark, parent);
    }
  }

  static void Merge(const YamlNode& source, const YAML::Mark& mark, OpenNode& target) {
    if (source.kind != Kind::kMap) throw RefusedYaml(mark, "only a mapping can follow '<<'");
    for (const YamlNode::Child& child : source.children) {
      target.merged.emplace_back(child).merged = true;
    }
  }

  void SetRoot(const SharedYaml& value, const YAML::Mark& mark) {
    if (value->kind == Kind::kNull) return;
    if (root_->kind != Kind::kNull) {
      throw RefusedYaml(mark, "a second YAML document starts here; check for '---' or an indent");
    }
    root_ = value;
  }

  SharedYaml root_ = std::make_shared<const YamlNode>();
  std::vector<OpenNode> open_;
  std::map<YAML::anchor_t, SharedYaml> anchors_;
  int document_start_ = -1;
};

// yaml-cpp does not take a lone CR for a line end, and trips over a tab at the end of a line.
absl::StatusOr<std::string> TidyLines(std::string_view text) {
  const std::string unified =
      absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"}, {"\r", "\n"}});
  std::string tidy;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(unified, '\n')) {
    ++number;
    // Text that is copied from a web page has them, and they cannot be seen.
    if (absl::StrContains(line.substr(0, line.find_first_of("#'\"")), "\u00A0")) {
      return absl::InvalidArgumentError(
          absl::StrCat(number, ": this line has a no-break space; use plain spaces"));
    }
    absl::StrAppend(&tidy, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  // With a newline at the very end, yaml-cpp would also let an unclosed quote pass.
  absl::StripTrailingAsciiWhitespace(&tidy);
  return tidy;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(std::string_view text) {
  const absl::StatusOr<std::string> tidy = TidyLines(text);
  if (!tidy.ok()) return tidy.status();
  std::istringstream stream(*tidy);
  TreeBuilder builder;
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const RefusedYaml& refusal) {
    return absl::InvalidArgumentError(refusal.what());
  } catch (const YAML::Exception& error) {
    // After a colon, yaml-cpp quotes the file.
    return absl::InvalidArgumentError(absl::StrCat(
        error.mark.line + 1, ": not valid YAML (", error.msg.substr(0, error.msg.find(':')),
        "); indent with spaces, and put single quotes around a value with any of []{},:#*\\"));
  }
  return builder.root();
}

}  // namespace cistern::service
