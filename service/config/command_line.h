#ifndef CISTERN_SERVICE_CONFIG_COMMAND_LINE_H_
#define CISTERN_SERVICE_CONFIG_COMMAND_LINE_H_

#include <iosfwd>
#include <string>
#include <string_view>
#include <variant>

namespace cistern::service {

// The exit status for bad flags or a bad configuration.
inline constexpr int kExitBadUsage = 2;

// Each flag's value, or else its CISTERN_* variable's, or else empty. LoadConfig checks them.
struct CommandLine {
  std::string config_file;
  std::string redis;
  std::string listen;
  std::string admin_listen;
  std::string metrics_listen;
  std::string log_level;
  std::string log_format;
  bool check_config = false;  // Load the configuration, report on it and exit.

  bool operator==(const CommandLine&) const = default;
};

// Returns an exit status instead if the program has nothing more to do: 0 after writing the help
// or the version to `out`, kExitBadUsage after writing the mistake to `err`.
std::variant<CommandLine, int> ParseCommandLine(int argc, const char* const* argv,
                                                std::ostream& out, std::ostream& err);

// Such as "0.1.0".
std::string_view Version();

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_COMMAND_LINE_H_
