#ifndef CISTERN_CLI_TEXT_WORDS_H_
#define CISTERN_CLI_TEXT_WORDS_H_

#include <string>
#include <string_view>
#include <vector>

namespace cistern::cli {

// Splits a line at white space, with the quoting of redis-cli. Double quotes know \n, \r, \t, \b,
// \a and \xHH, and a backslash before any other character stands for that character. Single quotes
// know only \'. Throws UsageError if a quote is left open, or is closed in the middle of a word.
std::vector<std::string> SplitWords(std::string_view line);

}  // namespace cistern::cli

#endif  // CISTERN_CLI_TEXT_WORDS_H_
