#include "service/config/syntax/field.h"

#include "service/config/syntax/spelling.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::service {

void Mistakes::Add(int line, const std::string& path, std::string_view why) {
  if (full() || !paths_.insert(path).second) return;
  std::string message = line > 0 ? fmt::format("{}:{}: ", file_, line) : "";
  if (!path.empty()) message += path + ": ";
  messages_.emplace(line, message.append(why));
}

absl::Status Mistakes::ToStatus() const {
  if (messages_.empty()) return absl::OkStatus();
  std::string report;
  for (const auto& [line, message] : messages_) {
    report += report.empty() ? message : "\n" + message;
  }
  if (full()) report += fmt::format("\n(stopped after {} mistakes)", kMaxReported);
  return absl::InvalidArgumentError(report);
}

Field Field::OverriddenBy(const std::string& text, const std::string& source) const {
  if (text.empty()) return *this;
  const YamlNode scalar{.kind = YamlNode::Kind::kScalar, .text = text};
  return {std::make_shared<const YamlNode>(scalar), 0, source, mistakes_};
}

Field Field::Absent(std::string_view key) const {
  return {nullptr, line_, fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key), mistakes_};
}

bool Field::Expect(YamlNode::Kind kind) const {
  using Kind = YamlNode::Kind;
  if (node_ == nullptr || mistakes_->full()) return false;
  if (Is(kind)) return true;
  if (kind == Kind::kScalar) {
    Fail(Is(Kind::kNull) ? "has no value; give one, or remove the key"
                         : "expected a single value; quote one that has brackets or ends in ':'");
  } else if (!Is(Kind::kNull)) {
    const std::string_view expected = kind == Kind::kList
                                          ? "a list, such as [a, b]"
                                          : "`key: value` pairs, with a space after ':'";
    Fail(fmt::format("expected {}{}", expected, path_.empty() ? " in " + mistakes_->file() : ""));
  }
  return false;
}

std::vector<Field> Field::Items() const {
  std::vector<Field> items;
  if (!Expect(YamlNode::Kind::kList)) return items;
  for (const YamlNode::Child& child : node_->children) {
    items.push_back(
        {child.value, child.line, fmt::format("{}[{}]", path_, items.size()), mistakes_});
  }
  return items;
}

std::map<std::string, Field::Entry> Field::Entries(
    std::string (*identity)(std::string_view)) const {
  std::map<std::string, Entry> entries;
  if (!Expect(YamlNode::Kind::kMap)) return entries;
  for (const YamlNode::Child& child : node_->children) {
    if (!IsPlainName(child.key)) {
      mistakes_->Add(child.line, path_,
                     "a key or name must be 1 to 128 ASCII letters, digits, '_', '-' and '.'; "
                     "check for a missing space after ':', or an unquoted ','");
      continue;
    }
    const Field field(child.value, child.line, Absent(child.key).path_, mistakes_);
    const auto [first, added] = entries.try_emplace(identity(child.key), Entry{child.key, field});
    if (!added && !child.merged) {
      field.Fail(
          fmt::format("repeats {} on line {}", first->second.key, first->second.field.line_));
    }
  }
  return entries;
}

std::map<std::string, Field> Field::Named() const {
  std::map<std::string, Field> named;
  for (auto& [name, entry] : Entries([](std::string_view key) { return std::string(key); })) {
    named.emplace(name, std::move(entry.field));
  }
  return named;
}

Section::Section(Field field) : field_(std::move(field)), unread_(field_.Entries(FoldSpelling)) {}

Field Section::operator[](std::string_view key) {
  known_.emplace_back(key);
  auto entry = unread_.extract(FoldSpelling(key));
  return entry ? std::move(entry.mapped().field) : field_.Absent(key);
}

Field Section::Required(std::string_view key) {
  Field field = (*this)[key];
  if (!field) field_.Fail(fmt::format("needs {}", key));
  return field;
}

void Section::RefuseOtherKeys(const Hint& hint) const {
  for (const auto& [folded, entry] : unread_) {
    if (field_.mistakes().full()) return;
    const std::string advice = hint ? hint(folded) : "";
    entry.field.Fail("unknown key; " + (advice.empty() ? SuggestNearest(folded, known_) : advice));
  }
}

}  // namespace cistern::service
