#ifndef CISTERN_CLI_COMMAND_LINE_H_
#define CISTERN_CLI_COMMAND_LINE_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/failure.h"

namespace cistern::cli {

// A flag ("--ttl") or a positional word ("KEY").
struct Parameter {
  std::string name;
  std::string help;
  std::string value_name;  // A flag that has none is a switch.
  std::string fallback;    // The value when none is given.
  std::string variable;    // The environment variable that stands in for the flag.
  bool required = false;
  bool repeated = false;
};

// A program, or one of its subcommands. The flags of a command are also those of its subcommands.
struct Command {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::string examples;  // Lines for the end of --help.
  std::function<ExitCode(const Arguments&)> run;
  std::vector<Command> subcommands;
  bool dashed_words = false;  // Takes "-inf" as a word, not as a flag.
};

// Runs the command that `words` (the program's arguments) select, reports what it throws, and
// returns the exit code. Words reach the command byte for byte.
int RunProgram(const Command& program, std::span<const char* const> words);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_COMMAND_LINE_H_
