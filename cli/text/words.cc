#include "cli/text/words.h"

#include <charconv>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "cli/failure.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

char TakeByte(std::string_view& text) {
  const char byte = text.front();
  text.remove_prefix(1);
  return byte;
}

// Takes what follows a backslash in double quotes.
char TakeEscaped(std::string_view& text) {
  const char byte = TakeByte(text);
  if (byte == 'x' && text.size() >= 2) {
    const char* const end = text.data() + 2;
    uint8_t value = 0;
    if (std::from_chars(&text.front(), end, value, 16).ptr == end) {
      text.remove_prefix(2);
      return static_cast<char>(value);
    }
  }
  const size_t control = std::string_view("nrtba").find(byte);
  return control == std::string_view::npos ? byte : "\n\r\t\b\a"[control];
}

// Takes what follows an opening `quote`, through the closing one.
std::string TakeQuoted(std::string_view& text, char quote) {
  std::string word;
  while (!text.empty() && text.front() != quote) {
    const char byte = TakeByte(text);
    const bool escapes = byte == '\\' && !text.empty() && (quote == '"' || text.front() == quote);
    word += escapes ? TakeEscaped(text) : byte;
  }
  if (text.empty()) throw UsageError(fmt::format("the closing {} is missing", quote));
  text.remove_prefix(1);
  if (!text.empty() && !absl::ascii_isspace(text.front())) {
    throw UsageError(fmt::format("a space must follow the closing {}", quote));
  }
  return word;
}

}  // namespace

std::vector<std::string> SplitWords(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  while (!line.empty()) {
    const char byte = TakeByte(line);
    if (absl::ascii_isspace(byte)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (byte == '"' || byte == '\'') {
      words.back() += TakeQuoted(line, byte);
    } else {
      words.back() += byte;
    }
  }
  return words;
}

}  // namespace cistern::cli
