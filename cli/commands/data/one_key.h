#ifndef CISTERN_CLI_COMMANDS_DATA_ONE_KEY_H_
#define CISTERN_CLI_COMMANDS_DATA_ONE_KEY_H_

// What the commands on one key share.

#include <string>
#include <vector>

#include "cli/commands/calls.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"

namespace cistern::cli {

// Prints the answer to a call that needs something to exist; by default, its key.
ExitCode PrintIfFound(const Arguments& arguments, const auto& response, const std::string& text,
                      const std::string& sought = "KEY") {
  PrintAnswer(arguments, response, response.found() ? text : "");
  if (!response.found() && !arguments.Has("--json")) {
    Note("not found: " + QuoteIfNeeded(arguments.Text(sought)));
  }
  return DoneIf(response.found());
}

template <typename Request>
Request RequestWithTtl(const Arguments& arguments, const std::string& name) {
  auto request = RequestFrom<Request>(arguments);
  if (const auto ttl = arguments.PositiveDuration(name)) *request.mutable_ttl() = ToProto(*ttl);
  return request;
}

// KEY, then `own`, then the flags that RequestWithExpiry() reads.
inline std::vector<Parameter> WithKeyAndExpiry(std::vector<Parameter> own) {
  own.insert(own.begin(), {.name = "KEY", .help = "The key", .required = true});
  own.insert(own.end(),
             {{"--ttl", "Expire after this long, if this call creates the key", "DURATION"},
              {"--persist", "Never expire, if this call creates the key"},
              {"--refresh-ttl", "Set the expiry even if the key exists"}});
  return own;
}

template <typename Request>
Request RequestWithExpiry(const Arguments& arguments) {
  arguments.AllowOneOf({"--ttl", "--persist"});
  auto request = RequestWithTtl<Request>(arguments, "--ttl");
  request.set_persist(arguments.Has("--persist"));
  request.set_refresh_ttl(arguments.Has("--refresh-ttl"));
  return request;
}

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMANDS_DATA_ONE_KEY_H_
