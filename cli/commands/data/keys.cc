// Commands on one key.

#include <limits>

#include "cistern/v1/cache.pb.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/commands/data/one_key.h"
#include "cli/text/escape.h"
#include "cli/text/proto_time.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

ExitCode RunGet(const Arguments& arguments) {
  auto request = RequestFrom<v1::GetRequest>(arguments);
  request.set_bypass_near_cache(arguments.Has("--bypass-near-cache"));
  const auto response = DataClient(arguments).Call<v1::GetResponse>(request);
  if (!StdoutIsTerminal()) return PrintIfFound(arguments, response, response.value());
  const std::string text = Escape(response.value(), "\n\t");
  return PrintIfFound(arguments, response, text.ends_with('\n') ? text : text + "\n");
}

ExitCode RunSet(const Arguments& arguments) {
  arguments.AllowOneOf({"--ttl", "--keep-ttl", "--persist"});
  arguments.AllowOneOf({"--if-absent", "--if-present", "--if-equal"});
  auto request = RequestWithTtl<v1::SetRequest>(arguments, "--ttl");
  request.set_keep_ttl(arguments.Has("--keep-ttl"));
  request.set_persist(arguments.Has("--persist"));
  request.set_if_absent(arguments.Has("--if-absent"));
  request.set_if_present(arguments.Has("--if-present"));
  if (arguments.Has("--if-equal")) request.set_if_equal(arguments.Text("--if-equal"));
  if (!arguments.Has("VALUE") && StdinIsTerminal()) {
    throw UsageError("give a VALUE, or pipe one in, or give - to type one");
  }
  const bool from_stdin = !arguments.Has("VALUE") || arguments.Text("VALUE") == "-";
  request.set_value(from_stdin ? ReadValueFromStdin() : arguments.Text("VALUE"));

  const auto response = DataClient(arguments).Call<v1::SetResponse>(request);
  PrintAnswer(arguments, response,
              response.stored() ? "OK\n" : "not stored: the condition does not hold\n");
  return DoneIf(response.stored());
}

ExitCode RunExists(const Arguments& arguments) {
  const auto response =
      DataClient(arguments).Call<v1::ExistsResponse>(RequestFrom<v1::ExistsRequest>(arguments));
  PrintAnswer(arguments, response, response.exists() ? "yes\n" : "no\n");
  return DoneIf(response.exists());
}

ExitCode RunTtl(const Arguments& arguments) {
  const auto response =
      DataClient(arguments).Call<v1::GetTtlResponse>(RequestFrom<v1::GetTtlRequest>(arguments));
  return PrintIfFound(arguments, response,
                      response.has_ttl() ? FormatDuration(response.ttl()) + "\n" : "never\n");
}

ExitCode RunExpire(const Arguments& arguments) {
  if (arguments.Has("TTL") == arguments.Has("--persist")) {
    throw UsageError("give either a TTL or --persist");
  }
  auto request = RequestWithTtl<v1::ExpireRequest>(arguments, "TTL");
  request.set_persist(arguments.Has("--persist"));
  return PrintIfFound(arguments, DataClient(arguments).Call<v1::ExpireResponse>(request), "OK\n");
}

ExitCode RunIncr(const Arguments& arguments) {
  arguments.AllowOneOf({"--ttl", "--if-present"});
  auto request = RequestWithTtl<v1::IncrementRequest>(arguments, "--ttl");
  request.set_delta(*arguments.Integer("DELTA", std::numeric_limits<int64_t>::min()));
  request.set_if_present(arguments.Has("--if-present"));
  const auto response = DataClient(arguments).Call<v1::IncrementResponse>(request);
  if (request.if_present())
    return PrintIfFound(arguments, response, fmt::format("{}\n", response.value()));
  PrintAnswer(arguments, response, fmt::format("{}\n", response.value()));
  return ExitCode::kDone;
}

}  // namespace

std::vector<Command> KeyCommands() {
  const Parameter key = {.name = "KEY", .help = "The key", .required = true};
  const Parameter persist = {"--persist", "Never expire"};
  return {
      {"get",
       "Print a value; a pipe or file gets its exact bytes",
       {key, {"--bypass-near-cache", "Read from Redis even if the near cache has the key"}},
       "cisternctl get greeting\n"
       "cisternctl --cache images get logo > logo.png",
       RunGet},
      {"set",
       "Store a value",
       {key,
        {"VALUE", "The value; read from stdin if left out or -"},
        {"--ttl", "Expire after this long", "DURATION"},
        {"--keep-ttl", "Keep the key's present expiry"},
        persist,
        {"--if-absent", "Only if the key does not exist"},
        {"--if-present", "Only if the key exists"},
        {"--if-equal", "Only if the key holds this value", "VALUE"}},
       "cisternctl set greeting hello --ttl 10m\n"
       "cisternctl set logo < logo.png\n"
       "cisternctl set lock:report worker-1 --if-absent --ttl 30s\n"
       "cisternctl set options -- --starts-with-a-dash",
       RunSet},
      {"exists", "Say whether a key exists", {key}, "cisternctl exists greeting", RunExists},
      {"ttl", "Print how long a key has left", {key}, "cisternctl ttl greeting", RunTtl},
      {"expire",
       "Change how long a key has left",
       {key, {"TTL", "Expire after this long"}, persist},
       "cisternctl expire greeting 1h\n"
       "cisternctl expire greeting --persist",
       RunExpire},
      {"incr",
       "Add to a counter and print its new value",
       {key,
        {.name = "DELTA", .help = "What to add; may be negative", .fallback = "1"},
        {"--ttl", "Expire after this long, if this call creates the key", "DURATION"},
        {"--if-present", "Only if the key exists"}},
       "cisternctl incr visits\n"
       "cisternctl incr stock:42 -3\n"
       "cisternctl incr requests:alice --ttl 1m",
       RunIncr},
  };
}

}  // namespace cistern::cli
