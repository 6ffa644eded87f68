#ifndef CISTERN_CACHE_CALLS_KEY_READER_H_
#define CISTERN_CACHE_CALLS_KEY_READER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "cache/jobs/job.h"
#include "cache/near/near_cache.h"
#include "cache/near/near_writes.h"
#include "cache/value.h"

namespace cistern::cache {

// Reads the values of keys for one batch of commands. A value comes from the near cache, or from
// another caller's read that is under way, or by a command that is added to the batch.
// One thread calls Read() while it fills the batch, and then Send(), exactly once.
class KeyReader {
 public:
  struct Options {
    bool bypass_near_cache = false;
    // The caller has no use for any value if one read fails, so one command may ask for all, and
    // the reads after a failure may be left undone.
    bool all_or_none = false;
  };

  // `only_reads` says that the batch will hold no write. Only then can it wait for another caller's
  // read, which travels on another connection, and could see such a write out of turn.
  KeyReader(const Grant& grant, redis::CommandBatch& batch, bool only_reads);

  // Gives each read its value or failure before Send's `done` runs. The reads must live until
  // then, and their values no longer than the reader. In a transaction, all go to Redis.
  // REQUIRES: none wants its expiry in a transaction, or with all_or_none.
  void Read(std::span<KeyRead* const> reads, Options options);
  // Call it when the batch has been truncated.
  void ForgetTruncated();

  // In place of Cache::Send(). `owner` keeps the grant, the batch and the reader alive.
  void Send(const std::shared_ptr<void>& owner, redis::Task done);

 private:
  // Where a read's reply will be.
  struct Asked {
    static constexpr std::uint32_t kWholeReply = -1;
    KeyRead* read;
    std::uint32_t command;
    std::uint32_t element = kWholeReply;  // Of MGET's or EXEC's array.
  };
  // A read whose value goes to the near cache and to those who follow it. PTTL comes after its GET.
  struct Leading {
    std::string_view key;
    std::uint32_t command;
    std::unique_ptr<Store::PendingFill> fill;
  };
  // A read that waits for another caller's. It belongs to that caller's thread until it arrives.
  struct Following {
    KeyRead* read;
    redis::Allowance* allowance;
    bool answered = false;
  };

  void Ask(KeyRead& read, redis::CommandBatch& batch);
  static void AskForTtl(std::string_view key, redis::CommandBatch& batch);
  void AskTogether(std::span<KeyRead* const> reads);
  void ReadNear(std::span<KeyRead* const> reads, Options options);
  // Answers those of `reads` that the near cache has a small value for.
  void RecallSmall(std::span<KeyRead* const> reads);
  void RecallOrAsk(KeyRead& read);
  void LeadOrFollow(KeyRead& read);
  // False, with the read failed, if the call cannot hold a value of `bytes`.
  bool Pay(KeyRead& read, std::size_t bytes, redis::Allowance& allowance) const;

  void FillNearCache(const Leading& leading) const;
  void TakeReplies(redis::CommandBatch& batch);
  void Arrive();

  const Grant& grant_;
  NearCache* const near_;  // Null if the cache has none.
  redis::CommandBatch& batch_;
  const bool only_reads_;
  const TimePoint start_ = near_ != nullptr ? Now() : TimePoint();

  std::pmr::monotonic_buffer_resource small_values_;
  NearWrites writes_;
  std::size_t commands_seen_ = 0;  // Those whose writes are in `writes_`.
  absl::InlinedVector<Asked, 1> asked_;
  std::vector<Leading> leading_;
  std::list<Following> following_;
  std::atomic<int> awaited_ = 1;  // The batch, and each read that is followed.
  std::shared_ptr<void> owner_;   // From Send() until `done_` has run.
  redis::Task done_;
};

// A batch that holds nothing but reads of keys, with its reader. Keep it in a shared_ptr.
struct ReadingBatch {
  // The values may take `most_bytes` together.
  ReadingBatch(const Job& job, std::size_t most_bytes)
      : grant(job.grant), batch(job.call), allowance(static_cast<std::int64_t>(most_bytes)) {
    batch.allowance = &allowance;
  }

  const GrantPtr grant;
  redis::CommandBatch batch;
  redis::Allowance allowance;
  KeyReader reader{*grant, batch, /*only_reads=*/true};
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_CALLS_KEY_READER_H_
