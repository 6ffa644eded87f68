#ifndef CISTERN_SERVICE_CONFIG_TABLE_OUTLINE_H_
#define CISTERN_SERVICE_CONFIG_TABLE_OUTLINE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cistern::service::settings {

// What a reload does with a new value of a key.
enum Reload {
  kApplies,
  kReconnects,      // Applies it, and the cache connects anew. For the keys of a redis::Deployment.
  kNeedsRestart,    // Keeps the running value, and says so.
  kMayNeedRestart,  // Applies it, unless a function in service/reload keeps the running value.
};

// What the tables say about a value, as plain data: for the chart's schema, and for checking the
// manual.
struct Outline {
  enum class Shape {
    kValue,
    kList,    // `children` holds the item.
    kNamed,   // A mapping whose keys the user chooses. `children` holds the entry.
    kTable,   // `children` holds the keys.
    kEither,  // `children` holds a table, and then its shorthand.
  };

  Shape shape = Shape::kValue;
  std::vector<Outline> children;

  // For a value, the definition in helm/schema/values.json that says how the chart takes it; with
  // neither this nor `choices`, the chart refuses the key. For a table, its name if it has one.
  std::string form;
  std::vector<std::string> choices;
  std::optional<std::int64_t> min;  // Of a number, or of a list's length.
  std::optional<std::int64_t> max;
  std::string key_in_secret;  // For a file: where a Kubernetes Secret usually has it.

  // For a table: groups of keys, of which one is needed, or which come all together or not at all.
  std::vector<std::vector<std::string>> needed;
  std::vector<std::vector<std::string>> together;

  // For a key of a table: the rest of its row.
  std::string name;
  Reload reload = kApplies;
  std::string meaning;
  bool secret = false;
};

}  // namespace cistern::service::settings

#endif  // CISTERN_SERVICE_CONFIG_TABLE_OUTLINE_H_
