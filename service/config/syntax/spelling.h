#ifndef CISTERN_SERVICE_CONFIG_SYNTAX_SPELLING_H_
#define CISTERN_SERVICE_CONFIG_SYNTAX_SPELLING_H_

#include <span>
#include <string>
#include <string_view>

namespace cistern::service {

// Lower case, without '_' and '-': what max_wait, maxWait and max-wait have in common.
std::string FoldSpelling(std::string_view word);

// Whether `text` is 1 to 128 letters, digits, '_', '-' and '.'. Only such text is quoted in an
// error: anything else may be a piece of a URL, password included.
bool IsPlainName(std::string_view text);

// "did you mean NEAREST?" if one of `known` is close to `word`, and otherwise "expected one of A,
// B". REQUIRES: `known` is not empty.
std::string SuggestNearest(std::string_view word, std::span<const std::string> known);

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_CONFIG_SYNTAX_SPELLING_H_
