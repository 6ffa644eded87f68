#include <clocale>

#include "cli/command_line.h"
#include "cli/commands/commands.h"

int main(int argc, char** argv) {
  // For the widths of characters in tables and at the prompt.
  std::setlocale(LC_CTYPE, "");
  return cistern::cli::RunProgram(cistern::cli::Cisternctl(), {argv + 1, argv + argc});
}
