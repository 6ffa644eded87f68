#include "cli/command_line.h"

#include <algorithm>
#include <map>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "cli/console.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

// CLI11 gives meanings to some words: it splits "[1,2]" in two and drops "++", and it takes the
// next word as the value of "--flag=". Here they are data, so such words pass it behind a prefix.
constexpr char kShield = ' ';

std::string Shield(const std::string& word) {
  return !word.empty() && absl::ascii_isalnum(word.front()) ? word : kShield + word;
}

std::string Unshield(const std::string& word) {
  return word.starts_with(kShield) ? word.substr(1) : word;
}

// Returns `words` shielded, and reversed as CLI11 wants them.
std::vector<std::string> PrepareWords(const Command& program, std::span<const char* const> words) {
  std::vector<std::string> prepared;
  bool flags_ended = false;
  bool dashed_words = false;
  for (const std::string word : words) {
    if (flags_ended) {
      prepared.push_back(kShield + word);
    } else if (word == "--") {
      flags_ended = true;
    } else if (word.starts_with("--")) {
      const size_t value = word.find('=') + 1;
      prepared.push_back(value == 0 ? word : word.substr(0, value) + Shield(word.substr(value)));
    } else {
      prepared.push_back(word.starts_with('-') && !dashed_words ? word : Shield(word));
      dashed_words |= std::ranges::any_of(program.subcommands, [&](const Command& command) {
        return command.dashed_words && command.name == word;
      });
    }
  }
  std::ranges::reverse(prepared);
  return prepared;
}

bool IsSwitch(const Parameter& parameter) {
  return parameter.name.starts_with("--") && parameter.value_name.empty();
}

void Declare(const Command& command, CLI::App& app) {
  app.fallthrough()->require_subcommand(0, 1);
  app.footer(command.examples.empty()
                 ? ""
                 : absl::StrReplaceAll("Examples:\n" + command.examples, {{"\n", "\n  "}}));
  for (const Parameter& parameter : command.parameters) {
    CLI::Option* const option =
        IsSwitch(parameter) ? app.add_flag(parameter.name) : app.add_option(parameter.name);
    option->description(parameter.help)->type_name(parameter.value_name);
    option->default_str(parameter.fallback)->envname(parameter.variable);
    option->required(parameter.required);
    if (parameter.repeated) {
      option->expected(1, -1)->allow_extra_args(!parameter.name.starts_with("--"));
    }
  }
  for (const Command& subcommand : command.subcommands) {
    Declare(subcommand, *app.add_subcommand(subcommand.name, subcommand.summary));
  }
}

std::vector<std::string> ValuesOf(const Parameter& parameter, const CLI::Option& option) {
  std::vector<std::string> values;
  if (option.empty()) {
    if (!parameter.fallback.empty()) values.push_back(parameter.fallback);
  } else if (IsSwitch(parameter)) {
    if (option.as<bool>()) values.emplace_back("true");
  } else {
    std::ranges::transform(option.results(), std::back_inserter(values), Unshield);
  }
  return values;
}

// Walks down to the selected subcommand, gathering values on the way, and runs it.
ExitCode Dispatch(const Command& command, const CLI::App& app, Arguments::Values values) {
  for (const Parameter& parameter : command.parameters) {
    values[parameter.name] = ValuesOf(parameter, *app.get_option(parameter.name));
  }
  for (const Command& subcommand : command.subcommands) {
    if (app.got_subcommand(subcommand.name)) {
      return Dispatch(subcommand, *app.get_subcommand(subcommand.name), std::move(values));
    }
  }
  if (command.run) return command.run(Arguments(std::move(values)));
  fmt::print(stderr, "{}",
             app.help(app.get_parent() == nullptr ? "" : app.get_parent()->get_name()));
  return ExitCode::kBadUsage;
}

}  // namespace

int RunProgram(const Command& program, std::span<const char* const> words) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", program.name + " " CISTERN_VERSION);
  Declare(program, app);

  const auto fail = [&](ExitCode code, std::string_view message) {
    Note(fmt::format("{}: {}", program.name, message));
    return static_cast<int>(code);
  };
  try {
    app.parse(PrepareWords(program, words));
    return static_cast<int>(Dispatch(program, app, {}));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(ExitCode::kBadUsage, fmt::format("{} (see --help)", error.what()));
  } catch (const UsageError& error) {
    return fail(ExitCode::kBadUsage, error.what());
  } catch (const std::exception& error) {
    return fail(ExitCode::kFailed, error.what());
  }
}

}  // namespace cistern::cli
