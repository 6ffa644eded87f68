// Commands that speak Redis's own language: exec, shell and subscribe.

#include <editline/readline.h>

#include <cstdlib>
#include <iostream>
#include <memory>

#include "absl/strings/match.h"
#include "cistern/v1/cache.pb.h"
#include "cli/commands/calls.h"
#include "cli/commands/commands.h"
#include "cli/text/escape.h"
#include "cli/text/reply.h"
#include "cli/text/words.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

constexpr int kHistoryLines = 1000;

ExitCode RunExec(const Arguments& arguments) {
  auto request = RequestFrom<v1::ExecuteRequest>(arguments);
  for (const std::string& word : arguments.List("COMMAND")) request.add_args(word);
  if (arguments.Has("--stdin")) request.add_args(ReadValueFromStdin());
  const auto response = DataClient(arguments, kNoTimeout).Call<v1::ExecuteResponse>(request);
  const v1::Value& reply = response.reply();
  PrintAnswer(arguments, response, StdoutIsTerminal() ? FormatReply(reply) : FormatRawReply(reply));
  return DoneIf(!reply.has_nil());
}

// Returns nothing at the end of the input.
std::optional<std::string> PromptForLine(const std::string& prompt) {
  const std::unique_ptr<char, void (*)(void*)> line(readline(prompt.c_str()), std::free);
  if (line == nullptr) return std::nullopt;
  if (*line != '\0') add_history(line.get());
  return line.get();
}

std::optional<std::string> ReadScriptLine() {
  std::string line;
  if (!std::getline(std::cin, line)) return std::nullopt;
  // Some editors start a file with a byte order mark.
  return line.starts_with("\xef\xbb\xbf") ? line.substr(3) : line;
}

// The command on `line`, which is none for a blank line or a comment.
std::vector<std::string> CommandOn(const std::string& line) {
  const size_t start = line.find_first_not_of(" \t");
  if (start != std::string::npos && line[start] == '#') return {};
  return SplitWords(line);
}

bool IsQuit(const std::vector<std::string>& command) {
  return command.size() == 1 &&
         (absl::EqualsIgnoreCase(command[0], "quit") || absl::EqualsIgnoreCase(command[0], "exit"));
}

ExitCode RunShell(const Arguments& arguments) {
  auto request = RequestFrom<v1::BorrowRequest>(arguments);
  request.set_routing_key(arguments.Text("--routing-key"));
  Stream stream = DataClient(arguments, kNoTimeout).Open(request);
  v1::BorrowResponse response;
  stream.ReadExpected(response);

  const bool interactive = StdinIsTerminal();
  const std::string prompt = Escape(request.cache().empty() ? "default" : request.cache()) + "> ";
  if (interactive) {
    stifle_history(kHistoryLines);
    Note(fmt::format("Borrowed connection {}. Type Redis commands; quit or Ctrl-D returns it.",
                     response.connection_id()));
  }
  bool script_failed = false;
  for (int number = 1; !script_failed; ++number) {
    const std::optional<std::string> line = interactive ? PromptForLine(prompt) : ReadScriptLine();
    if (!line) break;
    std::vector<std::string> command;
    try {
      command = CommandOn(*line);
    } catch (const UsageError& error) {
      if (!interactive) throw UsageError(fmt::format("line {}: {}", number, error.what()));
      Note(fmt::format("not sent: {}", error.what()));
    }
    if (IsQuit(command)) break;
    if (command.empty()) continue;
    request.mutable_args()->Assign(command.begin(), command.end());
    stream.Write(request);
    stream.ReadExpected(response);
    PrintAnswer(arguments, response, FormatReply(response.reply()));
    // Later lines may rest on this one, as the body of a transaction does on MULTI.
    script_failed = !interactive && response.reply().has_error();
    if (script_failed) Note(fmt::format("stopped at line {}", number));
  }
  // The stream ends once the connection is back in the pool.
  stream.CloseWrites();
  stream.Read(response);
  return script_failed ? ExitCode::kFailed : ExitCode::kDone;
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
      {"shell",
       "Borrow a connection and type Redis commands on it",
       {{"--routing-key", "In a cluster, connect to this key's primary", "KEY"}},
       "cisternctl shell\n"
       "printf 'MULTI\\nINCR a\\nINCR b\\nEXEC\\n' | cisternctl shell",
       RunShell},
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
