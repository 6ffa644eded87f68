#include "service/config/command_line.h"

#include <cstdlib>
#include <ostream>
#include <vector>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "service/config/syntax/spelling.h"

namespace cistern::service {
namespace {

constexpr const char* kHelpFooter = R"(A flag beats its variable, which beats the file.

Examples:
  cistern --redis redis://127.0.0.1:6379/0
  CISTERN_REDIS=rediss://app:password@redis.example.com:6380 cistern --log-format json
  cistern --config cistern.yaml --check-config
  cistern --redis unix:///run/redis.sock --listen 127.0.0.1:0    # on any free port)";

// CLI11's own message would print the arguments whole, and one may be a URL with a password.
std::string DescribeExtraArgument(const CLI::App& app, const std::string& argument) {
  const std::string flag = argument.substr(0, argument.find('='));
  if (!flag.starts_with('-') || !IsPlainName(flag)) {
    return "unexpected argument; give a URL as --redis URL, and a file as --config FILE";
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  return "unknown flag " + flag + "; " + SuggestNearest(flag, known);
}

}  // namespace

std::variant<CommandLine, int> ParseCommandLine(int argc, const char* const* argv,
                                                std::ostream& out, std::ostream& err) {
  CLI::App app("Serves pooled access to Redis over gRPC.", "cistern");
  app.footer(kHelpFooter)->allow_extras();
  app.option_defaults()->take_last();

  CommandLine line;
  const auto add = [&app](const std::string& name, std::string& value, const std::string& type,
                          const std::string& help) {
    const std::string variable = absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
    app.add_option("--" + name, value, help)->type_name(type)->envname("CISTERN_" + variable);
  };
  add("config", line.config_file, "FILE", "The YAML configuration");
  add("redis", line.redis, "URL", "The Redis behind the cache named default");
  add("listen", line.listen, "HOST:PORT", "Where cache calls are served [127.0.0.1:50051]");
  add("admin-listen", line.admin_listen, "HOST:PORT",
      "Where admin calls are served [127.0.0.1:50052]");
  add("metrics-listen", line.metrics_listen, "HOST:PORT",
      "Where /metrics, /livez and /readyz are served [127.0.0.1:9464]");
  add("log-level", line.log_level, "LEVEL", "trace, debug, info, warn, error or off [info]");
  add("log-format", line.log_format, "FORMAT", "text or json [text]");
  app.add_flag("--check-config", line.check_config, "Check the configuration and exit")
      ->envname("CISTERN_CHECK_CONFIG");
  // Deployments often keep an image's tag in this variable, and that must not stop the service.
  const char* const version_variable = std::getenv("CISTERN_VERSION");
  bool version = version_variable != nullptr && std::string_view(version_variable) == "true";
  app.add_flag("--version", version, "Print the version and exit");

  std::string mistake;
  try {
    app.parse(argc, argv);
    if (app.remaining_size() > 0) mistake = DescribeExtraArgument(app, app.remaining().front());
  } catch (const CLI::Success& help) {
    return app.exit(help, out, err);
  } catch (const CLI::ParseError& error) {
    mistake = error.what();
  }
  if (!mistake.empty()) {
    err << "cistern: " << mistake << "\nRun cistern --help for the flags.\n";
    return kExitBadUsage;
  }
  if (version) {
    out << "cistern " << Version() << '\n';
    return EXIT_SUCCESS;
  }
  return line;
}

std::string_view Version() { return CISTERN_VERSION_TEXT; }

}  // namespace cistern::service
