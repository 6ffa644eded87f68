#ifndef CISTERN_SERVICE_CONFIG_TABLE_TABLE_H_
#define CISTERN_SERVICE_CONFIG_TABLE_TABLE_H_

// A section of the configuration, as a table of its keys. Parsing, the advice on an unknown key,
// what a reload applies and reports, the files that are watched and the chart's schema all follow
// from the rows.

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "service/config/syntax/field.h"
#include "service/config/table/outline.h"
#include "service/config/table/type.h"

namespace cistern::service::settings {

// A row. Its default is the initial value of the member that holds it.
template <typename Owner>
struct Key {
  std::string name;
  Type<Owner> type;  // With its range, and where in the Owner it is kept.
  Reload reload;
  std::string meaning;  // One line, which editors show for the chart's values.
  bool secret = false;  // The value itself is one, so the chart keeps it out of its ConfigMap.
};

// What spans several keys. It runs once all of a table's keys are read, even after mistakes, and
// may refuse or complete the result. Only the first mistake of each key or section is reported.
template <typename Owner>
using Rule = std::function<void(const Section&, Owner&)>;

// Keys that are given all together, or not at all.
struct Together {
  std::vector<std::string> keys;
  std::string why;
};

template <typename Owner>
struct Table {
  std::string name;  // If set, the chart's schema has the table as a definition of this name.
  std::vector<Key<Owner>> keys;                  // They are read in this order.
  std::vector<std::vector<std::string>> needed;  // From each group, at least one key.
  std::vector<Together> together;
  std::vector<Rule<Owner>> rules;
  Section::Hint hint;   // Advice on an unknown key that is better than the nearest spelling.
  std::string example;  // If set, it is shown to someone who gives a single value for the section.

  void Read(const Field& field, Owner& owner) const {
    if (!example.empty() && field.Is(YamlNode::Kind::kScalar)) {
      field.Fail("expected settings, such as " + example);
    }
    const Section section(field);
    std::vector<std::string> known;
    for (const Key<Owner>& key : keys) {
      key.type.read(section[key.name], owner);
      known.push_back(key.name);
    }
    section.RefuseKeysOtherThan(known, hint);

    const auto given = [&](const std::string& key) { return static_cast<bool>(section[key]); };
    for (const std::vector<std::string>& group : needed) {
      if (std::ranges::none_of(group, given)) field.Fail("needs " + absl::StrJoin(group, " or "));
    }
    for (const Together& group : together) {
      if (std::ranges::any_of(group.keys, given) && !std::ranges::all_of(group.keys, given)) {
        field.Fail(group.why);
      }
    }
    for (const Rule<Owner>& rule : rules) rule(section, owner);
  }

  void Compare(const ComparedKey& section, const Owner& before, Owner& after,
               Differences& out) const {
    if (section.is_indivisible()) return CompareWhole(section, before, after, out);
    for (const Key<Owner>& key : keys) {
      const std::string full_name =
          key.reload == kReconnects ? section.name : JoinKey(section.name, key.name);
      key.type.compare({full_name, key.reload}, before, after, out);
    }
  }

  void ListFiles(const std::string& section, const Owner& owner, NamedFiles& out) const {
    for (const Key<Owner>& key : keys) key.type.list_files(JoinKey(section, key.name), owner, out);
  }

  Outline ToOutline() const {
    Outline outline{.shape = Outline::Shape::kTable, .form = name, .needed = needed};
    for (const Together& group : together) outline.together.push_back(group.keys);
    for (const Key<Owner>& key : keys) {
      Outline& row = outline.children.emplace_back(key.type.outline);
      row.name = key.name;
      row.reload = key.reload;
      row.meaning = key.meaning;
      row.secret = key.secret;
    }
    return outline;
  }
};

// The type of a section that has the keys of `table`.
template <typename Owner>
Type<Owner> SectionOf(Table<Owner> table) {
  const auto shared = std::make_shared<const Table<Owner>>(std::move(table));
  return {.outline = shared->ToOutline(),
          .read = std::bind_front(&Table<Owner>::Read, shared),
          .compare = std::bind_front(&Table<Owner>::Compare, shared),
          .list_files = std::bind_front(&Table<Owner>::ListFiles, shared)};
}

// A table that starts with the keys and the rules of `part`, which are kept in `member`.
template <typename Owner, typename Part>
Table<Owner> StartingWith(Part Owner::* member, const Table<Part>& part, Table<Owner> table) {
  auto next_key = table.keys.begin();
  for (const Key<Part>& key : part.keys) {
    Key<Owner> row{key.name, At(member, key.type), key.reload, key.meaning, key.secret};
    next_key = std::next(table.keys.insert(next_key, std::move(row)));
  }
  table.needed.insert(table.needed.begin(), part.needed.begin(), part.needed.end());
  table.together.insert(table.together.begin(), part.together.begin(), part.together.end());
  table.rules.insert(table.rules.begin(),
                     [member, rules = part.rules](const Section& section, Owner& owner) {
                       for (const Rule<Part>& rule : rules) rule(section, owner.*member);
                     });
  return table;
}

}  // namespace cistern::service::settings

#endif  // CISTERN_SERVICE_CONFIG_TABLE_TABLE_H_
