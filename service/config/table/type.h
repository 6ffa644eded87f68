#ifndef CISTERN_SERVICE_CONFIG_TABLE_TYPE_H_
#define CISTERN_SERVICE_CONFIG_TABLE_TYPE_H_

// The type of a key's value, and the ways to build one type from another. values.h has the types
// to start from. A type holds no state, so any thread may use it.

#include <concepts>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "service/config/syntax/field.h"
#include "service/config/table/outline.h"

namespace cistern::service::settings {

// The key whose values are being compared.
struct ComparedKey {
  std::string name;  // In full, as in "caches.default.default_ttl".
  Reload reload = kApplies;

  // Whether what the row says holds for all that is inside the key, so that its parts are not
  // compared one by one.
  bool is_indivisible() const { return reload == kReconnects || reload == kNeedsRestart; }
};

struct Difference {
  enum class Kind { kChanged, kAdded, kRemoved };

  std::string key;  // For kReconnects, the cache's.
  Reload reload = kApplies;
  Kind kind = Kind::kChanged;
  // For kChanged: copies the value from `before` to `after`, to both of which it refers.
  std::function<void()> undo;
};
using Differences = std::vector<Difference>;

// Pairs of a key's full name and the path that it holds.
using NamedFiles = std::vector<std::pair<std::string, std::string>>;

template <typename T>
void CompareWhole(const ComparedKey& key, const T& before, T& after, Differences& out) {
  if (before == after) return;
  out.push_back({.key = key.name, .reload = key.reload, .undo = [&] { after = before; }});
}

// All that follows from a value being kept in a T.
template <typename T>
struct Type {
  Outline outline;
  // Records mistakes in the field. An absent field leaves the default.
  std::function<void(const Field&, T&)> read;
  // Changes nothing: `after` is mutable only for Difference::undo.
  std::function<void(const ComparedKey&, const T& before, T& after, Differences&)> compare =
      CompareWhole<T>;
  // Adds the files that the value names, which are watched for changes.
  std::function<void(const std::string& key, const T&, NamedFiles&)> list_files =
      [](const std::string& /*key*/, const T& /*value*/, NamedFiles& /*out*/) {};
};

// A single value. `parse` takes its text and returns a StatusOr. `form` is Outline::form.
template <typename T, typename Parser>
Type<T> Scalar(const std::string& form, Parser parse) {
  return {.outline = {.form = form},
          .read = [parse](const Field& field, T& out) { field.Read(out, parse); }};
}

// A number that is refused with `why` unless it is from `min` to `max`.
template <std::integral T>
Type<T> Between(std::type_identity_t<T> min, std::type_identity_t<T> max, Type<T> number,
                const std::string& why) {
  number.outline.min = static_cast<std::int64_t>(min);
  number.outline.max = static_cast<std::int64_t>(max);
  number.read = [min, max, why, read = number.read](const Field& field, T& out) {
    read(field, out);
    if (field && (out < min || out > max)) field.Fail(why);
  };
  return number;
}

template <typename T>
Type<std::vector<T>> ListOf(const Type<T>& item) {
  return {.outline = {.shape = Outline::Shape::kList, .children = {item.outline}},
          .read =
              [read = item.read](const Field& list, std::vector<T>& out) {
                if (list) out.clear();
                for (const Field& field : list.Items()) {
                  T value{};
                  read(field, value);
                  if (!field.failed()) out.push_back(std::move(value));
                }
              },
          .list_files =
              [list_files = item.list_files](const std::string& key, const std::vector<T>& values,
                                             NamedFiles& out) {
                for (const T& value : values) list_files(key, value, out);
              }};
}

// A list that is refused with `why` if it is given, and has no items.
template <typename T>
Type<std::vector<T>> NotEmpty(Type<std::vector<T>> list, const std::string& why) {
  list.outline.min = 1;
  list.read = [why, read = list.read](const Field& field, std::vector<T>& out) {
    read(field, out);
    if (field && out.empty()) field.Fail(why);
  };
  return list;
}

// A mapping is read by `table`, and anything else by `shorthand`.
template <typename T>
Type<T> OrShorthand(Type<T> table, const Type<T>& shorthand) {
  table.outline = {.shape = Outline::Shape::kEither,
                   .children = {table.outline, shorthand.outline}};
  table.read = [in_full = table.read, in_short = shorthand.read](const Field& field, T& out) {
    (field.Is(YamlNode::Kind::kMap) ? in_full : in_short)(field, out);
  };
  return table;
}

// A value that is kept in `member`.
template <typename Owner, typename T>
Type<Owner> At(T Owner::* member, Type<T> type) {
  return {.outline = std::move(type.outline),
          .read = [member, read = std::move(type.read)](
                      const Field& field, Owner& owner) { read(field, owner.*member); },
          .compare = [member, compare = std::move(type.compare)](
                         const ComparedKey& key, const Owner& before, Owner& after,
                         Differences& out) { compare(key, before.*member, after.*member, out); },
          .list_files = [member, list_files = std::move(type.list_files)](
                            const std::string& key, const Owner& owner,
                            NamedFiles& out) { list_files(key, owner.*member, out); }};
}

// A value that is kept in a member of `part`.
template <typename Owner, typename Part, typename T>
Type<Owner> At(Part Owner::* part, T Part::* member, Type<T> type) {
  return At(part, At(member, std::move(type)));
}

// Gives a section its defaults from the keys that come before it in the enclosing table.
template <typename Owner, typename T>
using Inherit = std::type_identity_t<void (*)(const Owner&, T&)>;

// A section that turns something on by being there. A key with nothing after it could mean on or
// off, and is refused.
template <typename Owner, typename T>
Type<Owner> Optional(std::optional<T> Owner::* member, const Type<T>& table,
                     Inherit<Owner, T> inherit = nullptr) {
  return {.outline = table.outline,
          .read =
              [member, inherit, read = table.read](const Field& field, Owner& owner) {
                if (!field) return;
                if (!field.Is(YamlNode::Kind::kMap)) {
                  return field.Fail(
                      "expected its settings, or {} for none; to turn it off, remove the key");
                }
                T& section = (owner.*member).emplace();
                if (inherit != nullptr) inherit(owner, section);
                read(field, section);
              },
          .compare =
              [member, compare = table.compare](const ComparedKey& key, const Owner& before,
                                                Owner& after, Differences& out) {
                if (before.*member && after.*member) {
                  return compare(key, *(before.*member), *(after.*member), out);
                }
                CompareWhole(key, before.*member, after.*member, out);
              },
          .list_files =
              [member, list_files = table.list_files](const std::string& key, const Owner& owner,
                                                      NamedFiles& out) {
                if (owner.*member) list_files(key, *(owner.*member), out);
              }};
}

// Named() keeps its entries in a map by name, or in a vector of structs that have a `name`.
template <typename Entries>
concept KeyedByName = requires { typename Entries::mapped_type; };

template <typename Entries>
auto& AddEntry(Entries& entries, const std::string& name) {
  if constexpr (KeyedByName<Entries>) {
    return entries[name];
  } else {
    auto& entry = entries.emplace_back();
    entry.name = name;
    return entry;
  }
}

template <typename Entry, typename Entries>
std::map<std::string, Entry*> EntriesByName(Entries& entries) {
  std::map<std::string, Entry*> by_name;
  for (auto& entry : entries) {
    if constexpr (KeyedByName<Entries>) {
      by_name[entry.first] = &entry.second;
    } else {
      by_name[entry.name] = &entry;
    }
  }
  return by_name;
}

template <typename Entries, typename Entry>
void CompareByName(const Type<Entry>& entry, const ComparedKey& key, const Entries& before,
                   Entries& after, Differences& out) {
  if (key.is_indivisible()) return CompareWhole(key, before, after, out);
  const auto earlier = EntriesByName<const Entry>(before);
  const auto later = EntriesByName<Entry>(after);
  for (const auto& [name, value] : earlier) {
    if (later.contains(name)) continue;
    out.push_back({JoinKey(key.name, name), key.reload, Difference::Kind::kRemoved});
  }
  for (const auto& [name, value] : later) {
    if (const auto same = earlier.find(name); same != earlier.end()) {
      entry.compare({JoinKey(key.name, name), key.reload}, *same->second, *value, out);
    } else {
      out.push_back({JoinKey(key.name, name), key.reload, Difference::Kind::kAdded});
    }
  }
}

// Entries whose names the user chooses, such as caches. They are kept in the order of their names.
template <typename Owner, typename Entries, typename Entry>
Type<Owner> Named(Entries Owner::* member, const Type<Entry>& entry,
                  Inherit<Owner, Entry> inherit = nullptr) {
  return {.outline = {.shape = Outline::Shape::kNamed, .children = {entry.outline}},
          .read =
              [member, inherit, read = entry.read](const Field& entries, Owner& owner) {
                for (const auto& [name, field] : entries.Named()) {
                  Entry& added = AddEntry(owner.*member, name);
                  if (inherit != nullptr) inherit(owner, added);
                  read(field, added);
                }
              },
          .compare =
              [member, entry](const ComparedKey& key, const Owner& before, Owner& after,
                              Differences& out) {
                CompareByName(entry, key, before.*member, after.*member, out);
              },
          .list_files =
              [member, list_files = entry.list_files](const std::string& key, const Owner& owner,
                                                      NamedFiles& out) {
                for (const auto& [name, value] : EntriesByName<const Entry>(owner.*member)) {
                  list_files(JoinKey(key, name), *value, out);
                }
              }};
}

}  // namespace cistern::service::settings

#endif  // CISTERN_SERVICE_CONFIG_TABLE_TYPE_H_
