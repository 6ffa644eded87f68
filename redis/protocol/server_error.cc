#include "redis/protocol/server_error.h"

#include <algorithm>
#include <array>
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

struct KnownError {
  std::string_view word;
  std::string_view phrase;  // The error must hold this too: at its start, if it begins with `word`.
  Cause cause = Cause::kUnknown;
  Reason reason = Reason::kRedisError;
};

// The first row that fits applies.
constexpr auto kKnownErrors = std::to_array<KnownError>({
    {"LOADING", "", Cause::kLoading, Reason::kRedisNotReady},
    {"BUSY", "", Cause::kBusy, Reason::kRedisNotReady},
    {"MASTERDOWN", "", Cause::kMasterDown, Reason::kRedisNotReady},
    {"CLUSTERDOWN", "", Cause::kClusterDown, Reason::kRedisNotReady},
    {"READONLY", "", Cause::kReadOnly, Reason::kRedisNotReady},
    {"NOREPLICAS", "", Cause::kTooFewReplicas, Reason::kRedisNotReady},
    {"TRYAGAIN", "", Cause::kUnknown, Reason::kRedisNotReady},
    {"UNBLOCKED", "", Cause::kUnknown, Reason::kRedisNotReady},
    {"OOM", "", Cause::kRedisFull, Reason::kRedisOutOfMemory},
    {"NOAUTH", "", Cause::kPasswordMissing, Reason::kRedisAuthFailed},
    {"WRONGPASS", "", Cause::kPasswordWrong, Reason::kRedisAuthFailed},
    {"DENIED", "", Cause::kProtectedMode, Reason::kRedisUnreachable},
    {"MISCONF", "", Cause::kSnapshotFailed},
    {"NOPERM", "channel", Cause::kUnknown},  // A channel may be named 'ping'.
    {"NOPERM", "'ping'", Cause::kPingDenied},
    {"NOPERM", "'select'", Cause::kSelectDenied},
    {"EXECABORT", "because of: LOADING ", Cause::kLoading},
    {"EXECABORT", "because of: BUSY ", Cause::kBusy},
    {"ERR", "ERR unknown command 'SENTINEL'", Cause::kNotASentinel},
    {"ERR", "ERR unknown command `SENTINEL`", Cause::kNotASentinel},  // Redis 6.2's quotes.
    {"ERR", "ERR unknown command ", Cause::kUnknownCommand},
    {"ERR", "ERR Protocol error: invalid bulk length", Cause::kArgumentTooLong, Reason::kTooLarge},
    {"ERR", "ERR max number of clients", Cause::kTooManyClients, Reason::kRedisUnreachable},
    {"ERR", "without any password configured", Cause::kPasswordNotNeeded},
    {"ERR", "SELECT is not allowed in cluster mode", Cause::kSelectInCluster},
    {"ERR", "DB index is out of range", Cause::kNoSuchDatabase},
    {"ERR", "cluster support disabled", Cause::kNotACluster},
});

KnownError RecognizeError(std::string_view error) {
  const std::string_view word = FirstWord(error);
  for (const KnownError& known : kKnownErrors) {
    // Redis may echo a caller's argument further on, and that must not choose the reason.
    const bool anchored = known.phrase.starts_with(known.word);
    const std::size_t place =
        known.word == word ? error.find(known.phrase) : std::string_view::npos;
    if (anchored ? place == 0 : place != std::string_view::npos) return known;
  }
  return {};
}

absl::Status InRedisWords(Reason reason, Cause cause, std::string_view error) {
  // Redis echoes the arguments of an unknown command, and they may be a password or a value.
  error = error.substr(0, error.find(", with args beginning with"));
  return MakeError(reason, cause, Printable(error, kLongestErrorText), FirstWord(error));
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
  const KnownError known = RecognizeError(error);
  return InRedisWords(known.reason, known.cause, error);
}

absl::Status FromInnerError(std::string_view error) {
  return InRedisWords(FirstWord(error) == "OOM" ? Reason::kRedisOutOfMemory : Reason::kRedisError,
                      Cause::kUnknown, error);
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
