// Commands that speak Redis's own language.

#include "cistern/v1/cache.pb.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/escape.h"
#include "cli/text/reply.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

ExitCode PrintReply(const Arguments& arguments, const auto& response) {
  const v1::Value& reply = response.reply();
  PrintAnswer(arguments, response, StdoutIsTerminal() ? FormatReply(reply) : FormatRawReply(reply));
  return DoneIf(!reply.has_nil());
}

ExitCode RunExec(const Arguments& arguments) {
  auto request = RequestFrom<v1::ExecuteRequest>(arguments);
  for (const std::string& word : arguments.List("COMMAND")) request.add_args(word);
  if (arguments.Has("--stdin")) request.add_args(ReadValueFromStdin());
  return PrintReply(arguments,
                    DataClient(arguments, kNoTimeout).Call<v1::ExecuteResponse>(request));
}

ExitCode RunNamedScript(const Arguments& arguments) {
  v1::RunScriptRequest request;
  request.set_cache(arguments.Text("--cache"));
  request.set_name(arguments.Text("NAME"));
  for (const std::string& key : arguments.List("--key")) request.add_keys(key);
  for (const std::string& word : arguments.List("ARG")) request.add_args(word);
  return PrintReply(arguments, DataClient(arguments).Call<v1::RunScriptResponse>(request));
}

ExitCode RunSubscribe(const Arguments& arguments) {
  if (!arguments.Has("CHANNEL") && !arguments.Has("--pattern")) {
    throw UsageError("give a CHANNEL or --pattern");
  }
  auto request = RequestFrom<v1::SubscribeRequest>(arguments);
  for (const std::string& channel : arguments.List("CHANNEL")) request.add_channels(channel);
  for (const std::string& pattern : arguments.List("--pattern")) request.add_patterns(pattern);
  const std::optional<int> limit = arguments.Count("--count");

  Stream stream = DataClient(arguments, kNoTimeout).Send(request);
  v1::SubscribeResponse event;
  for (int64_t count = 0; count != limit && stream.Read(event);) {
    if (event.subscribed() || event.gap()) {
      if (!arguments.Has("--json")) Note(event.gap() ? "gap: messages may be lost" : "subscribed");
      PrintAnswer(arguments, event, "");
      continue;
    }
    PrintAnswer(
        arguments, event,
        fmt::format("{}\t{}\n", QuoteIfNeeded(event.channel()), QuoteIfNeeded(event.payload())));
    ++count;
  }
  return ExitCode::kDone;
}

}  // namespace

std::vector<Command> RedisCommands() {
  return {
      {.name = "exec",
       .summary = "Run one Redis command",
       .parameters = {{.name = "COMMAND",
                       .help = "The command and its arguments",
                       .required = true,
                       .repeated = true},
                      {"--stdin", "Read one more argument from stdin"}},
       .examples = "cisternctl exec HSET user:1 name Ada\n"
                   "cisternctl exec ZRANGEBYSCORE scores -inf +inf --json\n"
                   "cisternctl exec --stdin RPUSH jobs < job.json",
       .run = RunExec,
       .dashed_words = true},
      {"script",
       "Run one of the cache's named scripts",
       {{.name = "NAME", .help = "As in the cache's scripts", .required = true},
        {.name = "ARG", .help = "The script's ARGV", .repeated = true},
        {.name = "--key",
         .help = "One of the script's KEYS; may be repeated",
         .value_name = "KEY",
         .repeated = true}},
       "cisternctl script rate_limit --key rate:ada 5 20",
       RunNamedScript},
      ShellCommand(),
      {"subscribe",
       "Print published messages as they arrive",
       {{.name = "CHANNEL", .help = "The channels", .repeated = true},
        {.name = "--pattern",
         .help = "A glob for channels; may be repeated",
         .value_name = "PATTERN",
         .repeated = true},
        {"--count", "Stop after this many messages", "N"}},
       "cisternctl subscribe news\n"
       "cisternctl subscribe --pattern 'orders.*' --count 10 --json",
       RunSubscribe},
  };
}

}  // namespace cistern::cli
