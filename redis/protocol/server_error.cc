#include "redis/protocol/server_error.h"

#include <algorithm>
#include <charconv>
#include <string>

#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "redis/protocol/slot.h"

namespace cistern::redis {
namespace {

// Trailers share about 8 KiB, and a byte may take twelve once escaped and percent-encoded.
constexpr std::size_t kLongestErrorText = 500;
constexpr std::size_t kLongestWord = 32;

// Redis 6.2 puts "ERR Error running script (call to f_...): @user_script:1: " before the error of a
// command in a script. Later versions start with that error's own word.
std::string_view WithoutScriptPreamble(std::string_view error) {
  if (!error.starts_with("ERR Error running script")) return error;
  for (const std::string_view word :
       {"OOM ", "READONLY ", "NOREPLICAS ", "MISCONF ", "WRONGTYPE "}) {
    const std::string_view before = error.substr(0, error.find(word));
    if (before != error && (before.ends_with(": ") || before.ends_with(": -"))) {
      return error.substr(before.size());
    }
  }
  return error;
}

Reason ReasonFor(std::string_view error) {
  const std::string_view word = FirstWord(error);
  if (word == "OOM") return Reason::kRedisOutOfMemory;
  if (error == "ERR Protocol error: invalid bulk length") return Reason::kTooLarge;
  if (word == "NOAUTH" || word == "WRONGPASS") return Reason::kRedisAuthFailed;
  if (word == "DENIED" || error.starts_with("ERR max number of clients")) {
    return Reason::kRedisUnreachable;
  }
  for (const std::string_view passing : {"LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "TRYAGAIN",
                                         "READONLY", "UNBLOCKED", "NOREPLICAS"}) {
    if (word == passing) return Reason::kRedisNotReady;
  }
  return Reason::kRedisError;
}

absl::Status InRedisWords(Reason reason, std::string_view error) {
  // Redis echoes the arguments of an unknown command, and they may be a password or a value.
  error = error.substr(0, error.find(", with args beginning with"));
  return MakeError(reason, Printable(error, kLongestErrorText), FirstWord(error));
}

bool ParseWhole(std::string_view text, std::uint16_t& number) {
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && rest == text.data() + text.size();
}

}  // namespace

std::string_view FirstWord(std::string_view error) {
  error = WithoutScriptPreamble(error);
  const std::string_view word = error.substr(0, error.find(' '));
  const bool is_code = std::ranges::all_of(
      word, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; });
  return is_code && word.size() <= kLongestWord ? word : std::string_view();
}

absl::Status FromServerError(std::string_view error) {
  return InRedisWords(ReasonFor(error), error);
}

absl::Status FromInnerError(std::string_view error) {
  return InRedisWords(FirstWord(error) == "OOM" ? Reason::kRedisOutOfMemory : Reason::kRedisError,
                      error);
}

std::optional<Redirect> ParseRedirect(std::string_view error) {
  const std::string_view word = FirstWord(error);
  if (word != "MOVED" && word != "ASK") return std::nullopt;
  const std::string_view rest = error.substr(std::min(error.size(), word.size() + 1));
  const std::size_t space = rest.find(' ');
  const std::size_t colon = rest.rfind(':');  // IPv6 addresses come without brackets.
  if (space == std::string_view::npos || colon == std::string_view::npos || colon < space) {
    return std::nullopt;
  }

  constexpr std::size_t kLongestHost = 255;
  const std::string_view host = rest.substr(space + 1, colon - space - 1);
  const bool is_host = host.size() <= kLongestHost && std::ranges::all_of(host, [](char c) {
                         return absl::ascii_isalnum(c) ||
                                std::string_view(".:-_%").find(c) != std::string_view::npos;
                       });
  Redirect redirect{.ask = word == "ASK", .address = {.host = std::string(host)}};
  if (!is_host || !ParseWhole(rest.substr(0, space), redirect.slot) ||
      !ParseWhole(rest.substr(colon + 1), redirect.address.port) || redirect.slot >= kSlotCount ||
      redirect.address.port == 0) {
    return std::nullopt;
  }
  return redirect;
}

}  // namespace cistern::redis
