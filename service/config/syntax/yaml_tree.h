#ifndef CISTERN_SERVICE_CONFIG_SYNTAX_YAML_TREE_H_
#define CISTERN_SERVICE_CONFIG_SYNTAX_YAML_TREE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace cistern::service {

inline constexpr std::size_t kMaxYamlDepth = 32;
// With every alias written out, counting each value as its text plus 16 bytes.
inline constexpr std::size_t kMaxExpandedYamlBytes = std::size_t{16} << 20;

// A YAML value, with aliases and `<<` merges resolved. Repeated keys are kept, in order.
struct YamlNode {
  enum class Kind { kNull, kScalar, kList, kMap };

  struct Child {
    std::string key;  // Empty in a list.
    int line = 0;     // From 1.
    std::shared_ptr<const YamlNode> value;
    bool merged = false;  // Came through `<<`, so it yields to an earlier child of the same key.
  };

  Kind kind = Kind::kNull;
  std::string text;
  std::vector<Child> children;
  std::size_t expanded_bytes = 0;
};

// The one document in `text`. An error is InvalidArgument, and reads "LINE: what is wrong".
absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(std::string_view text);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SYNTAX_YAML_TREE_H_
