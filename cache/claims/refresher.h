#ifndef CISTERN_CACHE_CLAIMS_REFRESHER_H_
#define CISTERN_CACHE_CLAIMS_REFRESHER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "base/call_context.h"
#include "cache/claims/refresh_pace.h"
#include "cache/claims/scripts.h"
#include "pool/mutex.h"
#include "redis/io/loop.h"

namespace cistern::cache {

// Takes the claims to refresh values that are about to expire, for one cache. Thread-safe.
class Refresher {
 public:
  struct Request {
    std::string_view key;
    std::int64_t claim_milliseconds = 0;
    std::int64_t before_milliseconds = 0;
  };
  // Gets the claim, or the empty text.
  using Callback = absl::AnyInvocable<void(std::string claim)>;

  // `loop` keeps the time.
  explicit Refresher(redis::Loop& loop) : loop_(loop) {}

  // Whether it is the key's turn for a try. If so, the caller must call Try().
  [[nodiscard]] bool TakeTurn(std::string_view key, TimePoint now);

  // The caller has a value to give already. So `done` runs, on any thread, within half a second
  // and half of the time that `call` has left, and a claim that comes later is released.
  // REQUIRES: `send` keeps this object alive.
  void Try(const SendBatch& send, const std::shared_ptr<CallContext>& call, const Request& request,
           Callback done);

 private:
  void EndTurn(std::string_view key);

  redis::Loop& loop_;
  std::atomic<bool> has_logged_refusal_ = false;
  Mutex mutex_;
  RefreshPace pace_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_REFRESHER_H_
