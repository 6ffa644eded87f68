#ifndef CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_OPTIONS_H_
#define CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_OPTIONS_H_

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace cistern::client {

using Duration = std::chrono::nanoseconds;

// PEM files, read for each new connection. With no `ca_file`, gRPC's own authorities apply.
struct Tls {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string server_name;  // The address's host, if empty.
};

struct Options {
  std::string cache;
  std::string prefix;  // Put before every key and channel.
  Duration timeout = std::chrono::seconds(2);
  Duration load_timeout = std::chrono::seconds(30);  // For a load, and the wait for another's.
  Duration claim_ttl = std::chrono::seconds(10);  // How soon a load passes on if its process dies.
  std::string token;
  std::string token_file;  // In place of `token`. It is read again when it changes.
  std::optional<Tls> tls;
  std::size_t max_pending_calls = 50'000;
  std::size_t max_pending_bytes = std::size_t{64} << 20;
  std::function<std::string()> traceparent;  // Gives the W3C header of the calling thread.
  // Hears, on any thread, why GetOrLoad did not cache a value. By default stderr does.
  std::function<void(const absl::Status&)> on_error;
};

// The value that a key must have. No optional converts to it, since one taken from a miss would
// lift the condition.
class Expected {
 public:
  Expected() = default;
  template <std::convertible_to<std::string_view> Text>
  Expected(const Text& text)  // NOLINT(google-explicit-constructor)
      : value_(std::string_view(text)) {}

  const std::optional<std::string>& value() const { return value_; }

 private:
  std::optional<std::string> value_;
};

// At most one expiry and one condition. With no expiry, the cache's default applies.
struct SetOptions {
  std::optional<Duration> ttl;
  bool keep_ttl = false;
  bool persist = false;
  bool if_absent = false;
  bool if_present = false;
  Expected if_equal;
};

// It applies to a write that creates the key, or with `refresh_ttl` to every write.
struct Expiry {
  std::optional<Duration> ttl;
  bool persist = false;
  bool refresh_ttl = false;
};

// When a member that is present gets its new score.
enum class ScoreRule { kAlways, kIfGreater, kIfLess };

// The bounds are inclusive. A `limit` of 0 means all.
struct Range {
  std::optional<double> min_score;
  std::optional<double> max_score;
  bool reverse = false;
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

struct LoadOptions {
  std::optional<Duration> ttl;
  // With less than this left to live, the value is loaded again on another thread.
  std::optional<Duration> refresh_before;
  // Without this, the loader stands in for a cache that cannot be reached.
  bool fail_if_unreachable = false;
};

}  // namespace cistern::client

#endif  // CISTERN_CLIENTS_CPP_INCLUDE_CISTERN_CLIENT_OPTIONS_H_
