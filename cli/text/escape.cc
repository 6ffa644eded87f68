#include "cli/text/escape.h"

#include <array>
#include <bit>
#include <cstdint>
#include <cwchar>
#include <optional>

#include "spdlog/fmt/fmt.h"

namespace cistern::cli {
namespace {

struct Character {
  std::string_view bytes;
  std::optional<uint32_t> code;  // Unset for a byte that is not UTF-8.
};

// Takes one character off the front of `text`, which is not empty.
Character TakeCharacter(std::string_view& text) {
  constexpr std::array<uint32_t, 5> kLeastCodeOfLength = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  const auto length = static_cast<size_t>(std::countl_one(lead));

  Character character{.bytes = text.substr(0, 1)};
  if (length == 0) {
    character.code = lead;
  } else if (length >= 2 && length <= 4 && length <= text.size()) {
    uint32_t code = lead & (0x7fU >> length);
    bool continued = true;
    for (const char byte : text.substr(1, length - 1)) {
      continued &= (byte & 0xc0) == 0x80;
      code = code << 6 | (byte & 0x3f);
    }
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    if (continued && code >= kLeastCodeOfLength[length] && code <= 0x10ffff && !surrogate) {
      character = {.bytes = text.substr(0, length), .code = code};
    }
  }
  text.remove_prefix(character.bytes.size());
  return character;
}

bool IsSafe(const Character& character) {
  if (!character.code) return false;
  const uint32_t code = *character.code;
  const bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
  const bool layout = code == 0x61c || code == 0x200e || code == 0x200f ||
                      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !control && !layout;
}

size_t WidthOf(const Character& character) {
  const int width = wcwidth(static_cast<wchar_t>(character.code.value_or(0)));
  return width < 0 ? 1 : static_cast<size_t>(width);
}

std::string EscapeByte(char byte) {
  switch (byte) {
    case '\n':
      return "\\n";
    case '\r':
      return "\\r";
    case '\t':
      return "\\t";
    default:
      return fmt::format("\\x{:02x}", static_cast<uint8_t>(byte));
  }
}

std::string BackslashQuotes(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') result += '\\';
    result += byte;
  }
  return result;
}

}  // namespace

std::string Escape(std::string_view text, std::string_view keep) {
  std::string result;
  while (!text.empty()) {
    const Character character = TakeCharacter(text);
    if (IsSafe(character) || keep.find(character.bytes) != std::string_view::npos) {
      result += character.bytes;
    } else {
      for (const char byte : character.bytes) result += EscapeByte(byte);
    }
  }
  return result;
}

std::string Quote(std::string_view text) { return '"' + Escape(BackslashQuotes(text)) + '"'; }

std::string QuoteIfNeeded(std::string_view text) {
  const bool plain = !text.empty() && !text.starts_with('"') && !text.starts_with(' ') &&
                     !text.ends_with(' ') && Escape(text) == text;
  return plain ? std::string(text) : Quote(text);
}

std::string QuoteForJson(std::string_view text) {
  const std::string backslashed = BackslashQuotes(text);
  std::string result = "\"";
  for (std::string_view rest = backslashed; !rest.empty();) {
    const Character character = TakeCharacter(rest);
    if (IsSafe(character)) {
      result += character.bytes;
    } else {
      result += fmt::format("\\u{:04x}", character.code.value_or(0xfffd));
    }
  }
  return result + '"';
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    if (!TakeCharacter(text).code) return false;
  }
  return true;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += WidthOf(TakeCharacter(text));
  return width;
}

std::string_view Clip(std::string_view text, size_t columns) {
  size_t length = 0;
  size_t width = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const Character character = TakeCharacter(rest);
    width += WidthOf(character);
    if (width > columns) break;
    length += character.bytes.size();
  }
  return text.substr(0, length);
}

std::string Wrap(std::string_view lines, size_t columns) {
  std::string result;
  for (size_t width = 0; !lines.empty();) {
    const Character character = TakeCharacter(lines);
    width = character.bytes == "\n" ? 0 : width + WidthOf(character);
    if (width > columns) {
      result += '\n';
      width = WidthOf(character);
    }
    result += character.bytes;
  }
  return result;
}

}  // namespace cistern::cli
