#ifndef CISTERN_CACHE_NEAR_NEAR_READS_H_
#define CISTERN_CACHE_NEAR_NEAR_READS_H_

#include <atomic>
#include <cstddef>
#include <list>
#include <memory>
#include <memory_resource>
#include <span>

#include "cache/cache.h"
#include "cache/near/near_writes.h"
#include "cache/near/store/store.h"
#include "cache/value.h"
#include "redis/protocol/command_batch.h"

namespace cistern::cache {

// The reads of one batch that may be answered from the near cache, if there is one. A key comes
// from memory, or from another caller's read that is under way, or by commands added to the batch.
// One thread calls Get() while it fills the batch, and then Send().
class NearReads : public std::enable_shared_from_this<NearReads> {
 public:
  // `may_follow` must be false if the batch will hold a write: another caller's read travels on
  // another connection, and could see that write out of turn. `grant` must outlive `batch`.
  NearReads(const Grant& grant, std::shared_ptr<redis::CommandBatch> batch, bool may_follow);

  // Gives each read its value or failure before Send's `done` runs. The reads must live until
  // then, and their values may be used only until it returns.
  void Get(std::span<KeyRead* const> reads);

  // In place of Cache::Send() for the batch.
  void Send(redis::Task done);

 private:
  // A read that memory could not answer.
  struct Miss {
    KeyRead* read;
    redis::Allowance* allowance;
    std::size_t command = 0;                   // The index of its GET.
    std::unique_ptr<Store::PendingFill> fill;  // If set, PTTL comes after the GET.
    bool answered = false;                     // By its leader.
  };

  // Answers those of `reads` that memory has a small value for.
  void RecallSmall(std::span<KeyRead* const> reads);
  void GetOne(KeyRead& read);
  // Returns true if the miss now follows another caller's read.
  bool BeginFill(Miss& miss);
  void Collect(std::list<Miss>& misses, redis::CommandBatch& batch) const;
  void Fill(Miss& miss, const redis::CommandBatch& batch) const;
  void Arrive();
  // Charges a value from memory to the call, or drops it.
  void Admit(KeyRead& read, redis::Allowance& allowance) const;

  const Grant& grant_;
  const std::shared_ptr<NearCache>& near_;
  const std::shared_ptr<redis::CommandBatch> batch_;
  const bool may_follow_;
  const TimePoint start_ = Now();

  std::pmr::monotonic_buffer_resource small_values_;
  NearWrites writes_;
  std::size_t commands_seen_ = 0;  // Those whose writes are in `writes_`.
  std::list<Miss> own_;
  std::list<Miss> followed_;      // Each belongs to its leader's thread until it arrives.
  std::atomic<int> awaited_ = 1;  // The batch, and each leader.
  redis::Task done_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_NEAR_READS_H_
