#ifndef CISTERN_CACHE_CACHE_H_
#define CISTERN_CACHE_CACHE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "base/ledger.h"
#include "base/published.h"
#include "cache/claims/claim_queue.h"
#include "cache/counters.h"
#include "cache/hot_keys.h"
#include "cache/settings.h"
#include "redis/client.h"

namespace cistern::cache {

struct Audience;
class Cache;
class Hub;
class NearCache;

// What gRPC and the bookkeeping of one call hold, whatever its size.
inline constexpr std::size_t kBytesPerCall = std::size_t{16} << 10;

// One client's way into one cache: made when the configuration is loaded, and given to each call,
// which so keeps its cache and its settings through a reload. Immutable.
struct Grant {
  // NOT_ALLOWED unless the client has `needed` access; `what` names the operation.
  absl::Status Require(Access needed, std::string_view what) const;

  // Binds `call` to the cache's budget and counts a request of `wire_bytes` against it. Call it
  // before the call runs. OVERLOADED if that passed the limit; a stream, which cannot refuse what
  // it has read, may go on all the same and stop reading until the budget has room.
  // NOT_ALLOWED, with nothing counted, if the client has no access to the cache at all.
  absl::Status Admit(CallContext& call, std::size_t wire_bytes) const;

  std::shared_ptr<Cache> cache;
  std::shared_ptr<const Settings> settings;
  Limits limits;
  std::string client;
  Access access = Access::kNone;
  OperationCounters* counters = nullptr;  // Owned by `cache`.
};
using GrantPtr = std::shared_ptr<const Grant>;

// `done`, made to count the outcome of `call` first.
Done Counted(GrantPtr grant, std::shared_ptr<const CallContext> call, OperationKind kind,
             Done done);

// What a cache's name stands for. Thread-safe. The calls on it are in cache/calls/.
class Cache : public std::enable_shared_from_this<Cache> {
 public:
  struct OperationCount {
    std::string client;
    std::string_view operation;
    std::string_view outcome;
    std::uint64_t count = 0;
  };

  Cache(redis::Runtime& runtime, const Settings& settings);

  // Whether Reconfigure() can take `settings`, or they need a new cache.
  bool CanBecome(const Settings& settings) const;
  // Grants made earlier keep the settings and limits that they have. One caller at a time.
  void Reconfigure(const Settings& settings, const Limits& limits, std::size_t max_pending_bytes);
  // Says that a reload has replaced or removed it. Calls that still hold it go on.
  void Retire();

  GrantPtr GrantTo(const std::string& client, Access access);

  // As redis::Dispatch(), and keeps the keys that `batch` writes out of near caches meanwhile.
  // Only NearReads and a Borrow stream, which do that themselves, reach Redis another way.
  void Send(std::shared_ptr<redis::CommandBatch> batch, redis::Task done);

  // The hub of the Subscribe calls, which lives as long as any of them holds it.
  std::shared_ptr<Hub> ShareHub();

  const std::string& name() const { return name_; }
  std::shared_ptr<const Settings> settings() const;
  redis::Client& client() { return client_; }
  Account& account() const { return account_; }
  LookupCounters& lookups() { return lookups_; }
  // Null if the cache has none.
  const std::shared_ptr<NearCache>& near() const { return near_; }
  // Who must hear of its writes. The registry keeps it current.
  Published<Audience>& audience() { return audience_; }
  ClaimQueues& claims() { return *claims_; }
  HotKeys& hot_keys() { return hot_keys_; }
  std::vector<OperationCount> OperationCounts(OutcomesBy by = OutcomesBy::kLabel) const;

 private:
  const std::string name_;
  Account& account_;
  redis::Client client_;
  const std::shared_ptr<NearCache> near_;
  Published<Audience> audience_;
  const std::shared_ptr<ClaimQueues> claims_;
  HotKeys hot_keys_;
  LookupCounters lookups_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::shared_ptr<const Settings> settings_;
  Limits limits_;
  std::map<std::string, OperationCounters> counters_;  // By client.
  std::weak_ptr<Hub> hub_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CACHE_H_
