#ifndef CISTERN_CLI_CONSOLE_H_
#define CISTERN_CLI_CONSOLE_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace cistern::cli {

// Writes to stdout at once, as given: the caller escapes. Throws if the write fails.
void Print(std::string_view text);
void PrintLine(std::string_view text);

// Writes to stderr, escaped. Lines after the first are indented, so none passes for a new note.
void Note(std::string_view text);

bool StdinIsTerminal();
bool StdoutIsTerminal();

// Reads all of a file, or of stdin if `path` is "-". Throws UsageError if it cannot be read or is
// longer than `max_bytes`.
std::string ReadAll(const std::string& path, size_t max_bytes);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_CONSOLE_H_
