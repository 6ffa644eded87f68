#include "service/config/syntax/field.h"

#include <algorithm>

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

std::string JoinKey(std::string_view section, std::string_view key) {
  return fmt::format("{}{}{}", section, section.empty() ? "" : ".", key);
}

Field Field::Absent(std::string_view key) const {
  Field absent(nullptr, *overrides_, *mistakes_);
  absent.line_ = line_;
  absent.path_ = JoinKey(path_, key);
  absent.key_ = JoinKey(key_, key);
  return absent;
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
    Field item(child.value, *overrides_, *mistakes_);
    item.line_ = child.line;
    item.path_ = fmt::format("{}[{}]", path_, items.size());
    item.key_ = fmt::format("{}[{}]", key_, items.size());
    items.push_back(std::move(item));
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
    Field field = Absent(child.key);
    field.node_ = child.value;
    field.line_ = child.line;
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
  const std::string prefix = key_ + ".";
  for (const auto& [key, value] : *overrides_) {
    if (!key.starts_with(prefix)) continue;
    const std::string name =
        key.substr(prefix.size(), key.find('.', prefix.size()) - prefix.size());
    named.try_emplace(name, Absent(name));
  }
  return named;
}

Section::Section(Field field) : whole_(std::move(field)), entries_(whole_.Entries(FoldSpelling)) {}

Field Section::operator[](std::string_view key) const {
  const auto entry = entries_.find(FoldSpelling(key));
  Field field = entry != entries_.end() ? entry->second.field : whole_.Absent(key);
  field.key_ = JoinKey(whole_.key_, key);

  const auto overridden = field.overrides_->find(field.key_);
  if (overridden == field.overrides_->end()) return field;
  const auto& [text, source] = overridden->second;
  if (text.empty()) return whole_.Absent(key);
  field.node_ =
      std::make_shared<const YamlNode>(YamlNode{.kind = YamlNode::Kind::kScalar, .text = text});
  field.line_ = 0;
  field.path_ = source;
  return field;
}

void Section::RefuseKeysOtherThan(const std::vector<std::string>& known, const Hint& hint) const {
  for (const auto& [folded, entry] : entries_) {
    if (whole_.mistakes().full()) return;
    if (std::ranges::find(known, folded, FoldSpelling) != known.end()) continue;
    const std::string advice = hint ? hint(folded) : "";
    entry.field.Fail("unknown key; " + (advice.empty() ? SuggestNearest(folded, known) : advice));
  }
}

}  // namespace cistern::service
