#ifndef CISTERN_CLI_ARGUMENTS_H_
#define CISTERN_CLI_ARGUMENTS_H_

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/text/units.h"

namespace cistern::cli {

// What the user gave for each parameter of a command, by the parameter's name. Asking for a name
// that the command does not declare throws std::out_of_range. A value of the wrong form throws
// UsageError, which names the parameter.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>>;

  explicit Arguments(Values values) : values_(std::move(values)) {}

  bool Has(const std::string& name) const { return !List(name).empty(); }
  const std::vector<std::string>& List(const std::string& name) const { return values_.at(name); }
  // Empty if it was not given.
  std::string Text(const std::string& name) const;

  std::optional<int64_t> Integer(const std::string& name, int64_t min,
                                 int64_t max = std::numeric_limits<int64_t>::max()) const;
  // As Integer, from 1 up.
  std::optional<int> Count(const std::string& name,
                           int max = std::numeric_limits<int>::max()) const;
  std::optional<Duration> PositiveDuration(const std::string& name) const;
  std::optional<int64_t> Size(const std::string& name, int64_t max) const;
  // The place of the value in `choices`.
  std::optional<int> Choice(const std::string& name, const std::vector<std::string>& choices) const;

  // Throws UsageError if more than one of `names` was given.
  void AllowOneOf(const std::vector<std::string>& names) const;

  // Throws UsageError, saying that `name` must be `expected`.
  [[noreturn]] void Refuse(const std::string& name, const std::string& expected) const;

 private:
  Values values_;
};

}  // namespace cistern::cli

#endif  // CISTERN_CLI_ARGUMENTS_H_
