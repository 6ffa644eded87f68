#ifndef CISTERN_CACHE_CALLS_SCANNER_H_
#define CISTERN_CACHE_CALLS_SCANNER_H_

#include <memory>
#include <string>
#include <vector>

#include "base/call_context.h"
#include "cache/cache.h"
#include "cistern/v1/cache.pb.h"
#include "redis/protocol/slot.h"

namespace cistern::cache {

// Walks the keys of every primary in turn, and begins a shard again if its primary is replaced.
// For one Next() at a time.
class Scanner : public std::enable_shared_from_this<Scanner> {
 public:
  Scanner(GrantPtr grant, v1::ScanRequest request);

  // Fills `page`, which must live until Done runs. It stays empty only if the scan has finished.
  // Give each page a CallContext of its own, so that its bytes are released when it has been sent.
  void Next(std::shared_ptr<CallContext> call, v1::ScanResponse& page, Done done);
  bool finished() const { return started_ && shards_.empty(); }

 private:
  struct Shard {
    std::shared_ptr<redis::Node> primary;
    redis::Slot slot = 0;  // One of its own, by which to find the next primary.
  };

  absl::Status Check() const;
  void Start(std::shared_ptr<CallContext> call, v1::ScanResponse& page, Done done);
  void Fetch(std::shared_ptr<CallContext> call, v1::ScanResponse& page, Done done);
  // True if the present shard has a new primary, on which it now starts from the beginning.
  bool FollowFailover();
  absl::Status Take(redis::Command& command, v1::ScanResponse& page);

  const GrantPtr grant_;
  const v1::ScanRequest request_;
  bool started_ = false;
  std::vector<Shard> shards_;  // Still to do, from the back.
  std::string cursor_ = "0";
  redis::Allowance allowance_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_SCANNER_H_
