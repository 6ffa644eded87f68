// Redis commands, typed or from a script, on a borrowed connection.

#include <editline/readline.h>

#include <cstdlib>
#include <iostream>
#include <memory>

#include "absl/strings/ascii.h"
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

using Words = std::vector<std::string>;

// The command on `line`, which is none for a blank line or a comment.
Words CommandOn(const std::string& line) {
  const size_t start = line.find_first_not_of(" \t");
  if (start != std::string::npos && line[start] == '#') return {};
  return SplitWords(line);
}

bool IsOneOf(const Words& command, std::string_view name, std::string_view other_name) {
  const std::string given = command.empty() ? "" : absl::AsciiStrToLower(command.front());
  return given == name || given == other_name;
}

class Shell {
 public:
  explicit Shell(const Arguments& arguments)
      : arguments_(arguments),
        client_(DataClient(arguments, kNoTimeout)),
        request_(RequestFrom<v1::BorrowRequest>(arguments)) {
    request_.set_routing_key(arguments.Text("--routing-key"));
  }

  ExitCode RunScript() {
    Borrow();
    std::string line;
    for (int number = 1; std::getline(std::cin, line); ++number) {
      // Some editors start a file with a byte order mark.
      if (number == 1 && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
      try {
        const Words command = CommandOn(line);
        if (IsOneOf(command, "quit", "exit")) break;
        // Later lines may rest on this one, as the body of a transaction does on MULTI.
        if (!command.empty() && !Run(command)) throw std::runtime_error("Redis gave an error");
      } catch (const std::runtime_error&) {
        Note(fmt::format("stopped at line {}", number));
        throw;
      }
    }
    return GiveBack();
  }

  ExitCode RunPrompt() {
    Note(fmt::format("Borrowed connection {}. Type Redis commands; quit or Ctrl-D returns it.",
                     Borrow()));
    const std::string prompt =
        Escape(request_.cache().empty() ? "default" : request_.cache()) + "> ";
    stifle_history(kHistoryLines);
    while (true) {
      const std::unique_ptr<char, void (*)(void*)> line(readline(prompt.c_str()), std::free);
      if (line == nullptr) Print("\n");
      if (line == nullptr || !RunTyped(line.get())) return GiveBack();
    }
  }

 private:
  // Returns the connection's id.
  uint64_t Borrow() {
    request_.clear_args();
    stream_.emplace(client_.Open(request_));
    stream_->ReadExpected(response_);
    return response_.connection_id();
  }

  // The stream ends once the connection is back in the pool.
  ExitCode GiveBack() {
    stream_->CloseWrites();
    stream_->Read(response_);
    return ExitCode::kDone;
  }

  // Prints the reply, and returns false if it is an error.
  bool Run(const Words& command) {
    request_.mutable_args()->Assign(command.begin(), command.end());
    stream_->Write(request_);
    stream_->ReadExpected(response_);
    PrintAnswer(arguments_, response_, FormatReply(response_.reply()));
    if (IsOneOf(command, "multi", "watch")) in_transaction_ = true;
    if (IsOneOf(command, "exec", "discard")) in_transaction_ = false;
    return !response_.reply().has_error();
  }

  // Returns false if the user quits.
  bool RunTyped(const std::string& line) {
    if (!line.empty()) add_history(line.c_str());
    try {
      const Words command = CommandOn(line);
      if (IsOneOf(command, "quit", "exit")) return false;
      if (!command.empty()) Run(command);
    } catch (const UsageError& error) {
      Note(fmt::format("not sent: {}", error.what()));
    } catch (const CallError& error) {
      // A failure ends the stream. On a new one, the rest of a transaction would run unguarded.
      if (in_transaction_) throw;
      Note(error.what());
      Note(fmt::format("Now on connection {}.", Borrow()));
    }
    return true;
  }

  const Arguments& arguments_;
  const Client client_;
  v1::BorrowRequest request_;
  v1::BorrowResponse response_;
  std::optional<Stream> stream_;
  bool in_transaction_ = false;
};

}  // namespace

Command ShellCommand() {
  return {"shell",
          "Borrow a connection and type Redis commands on it",
          {{"--routing-key", "In a cluster, connect to this key's primary", "KEY"}},
          "cisternctl shell\n"
          "printf 'MULTI\\nINCR a\\nINCR b\\nEXEC\\n' | cisternctl shell",
          [](const Arguments& arguments) {
            Shell shell(arguments);
            return StdinIsTerminal() ? shell.RunPrompt() : shell.RunScript();
          }};
}

}  // namespace cistern::cli
