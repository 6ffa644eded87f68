#ifndef CISTERN_CLI_TEXT_ESCAPE_H_
#define CISTERN_CLI_TEXT_ESCAPE_H_

#include <cstddef>
#include <string>
#include <string_view>

// Makes any bytes safe to show. Unsafe are control characters, marks that change the direction of
// text, and bytes that are not UTF-8.

namespace cistern::cli {

// Writes unsafe bytes as \n, \t, \x1b and so on, except those in `keep`.
std::string Escape(std::string_view text, std::string_view keep = "");

// Puts `text` in double quotes, in the form that SplitWords reads back.
std::string Quote(std::string_view text);

// Leaves a plain key as it is, and quotes one that is empty, unsafe or could be misread.
std::string QuoteIfNeeded(std::string_view text);

// A JSON string with no unsafe character in it. Bytes that are not UTF-8 become U+FFFD.
std::string QuoteForJson(std::string_view text);

bool IsUtf8(std::string_view text);

// The terminal columns that safe `text` takes.
size_t DisplayWidth(std::string_view text);

// The longest start of safe `text` that fits in `columns`.
std::string_view Clip(std::string_view text, size_t columns);

// Breaks each of the safe `lines` that is wider than `columns`.
std::string Wrap(std::string_view lines, size_t columns);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_ESCAPE_H_
