#ifndef CISTERN_CACHE_CLAIMS_CLAIM_QUEUE_H_
#define CISTERN_CACHE_CLAIMS_CLAIM_QUEUE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "base/call_context.h"

namespace cistern::v1 {
class GetOrClaimResponse;
}

namespace cistern::cache {

class Cache;
struct Grant;

// The callers of one cache that wait for a key's value or for its claim. Thread-safe.
//
// The callers of one key queue behind a single poll of Redis, however many they are. Polling needs
// no subscription, and notices alike a Fill, a plain SET, a dropped claim and an expired one.
class ClaimQueues {
 public:
  struct Waiter {
    std::shared_ptr<const Grant> grant;
    std::shared_ptr<CallContext> call;
    std::int64_t claim_milliseconds = 0;
    v1::GetOrClaimResponse* response = nullptr;  // Must live until `done` runs.
    Done done;
  };

  void Join(const std::string& key, Waiter waiter);
  // Has the key's queue, if there is one, poll at once.
  void Wake(const std::string& key);

 private:
  class Queue;

  std::mutex mutex_;  // Guards the map, and the state of every queue.
  std::map<std::string, std::weak_ptr<Queue>> queues_;  // Each is owned by its next step.
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CLAIMS_CLAIM_QUEUE_H_
