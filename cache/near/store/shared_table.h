#ifndef CISTERN_CACHE_NEAR_STORE_SHARED_TABLE_H_
#define CISTERN_CACHE_NEAR_STORE_SHARED_TABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/per_thread.h"
#include "cache/near/store/entry_table.h"
#include "pool/mutex.h"

namespace cistern::cache {

// An EntryTable that any number of threads read at once, each writing only to memory of its own.
//
// A Reader locks its thread's log, and notes its hits there. A Writer holds `mutex`, keeps new
// readers out, and then locks and empties the log of each thread that has read since the last
// writer. So it waits for the readers under way, and costs nothing for a thread that has not read.
// Every hit reaches the policy before the table changes, which keeps the logs' pointers valid.
//
// `mutex` is taken before a log's lock. A thread may have one Reader or one Writer at a time.
class SharedTable {
  struct Log;

 public:
  class Reader {
   public:
    explicit Reader(SharedTable& shared) ABSL_NO_THREAD_SAFETY_ANALYSIS
        : shared_(shared),
          log_(shared.logs_[ThreadSlot()]) {
      log_.mutex.Lock();
      const std::uint64_t state = shared.state_.load(std::memory_order_acquire);
      if ((state & (kWriting | log_.bit)) != log_.bit) shared.Enrol(log_);
    }
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader() ABSL_NO_THREAD_SAFETY_ANALYSIS { log_.mutex.Unlock(); }

    const EntryTable* operator->() const ABSL_NO_THREAD_SAFETY_ANALYSIS { return &shared_.table_; }

    void CountHit(Entry& entry) const {
      log_.mutex.AssumeHeld();
      ++log_.hits;
      log_.touched[log_.touched_count++] = &entry;
      if (log_.touched_count == log_.touched.size()) shared_.OnFull(log_);
    }
    void CountMiss() const {
      log_.mutex.AssumeHeld();
      ++log_.misses;
    }

   private:
    SharedTable& shared_;
    Log& log_;
  };

  // `mutex` must be held for as long as it lives.
  class Writer {
   public:
    explicit Writer(SharedTable& shared) ABSL_EXCLUSIVE_LOCKS_REQUIRED(shared.mutex);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer() { shared_.state_.store(0, std::memory_order_release); }

    EntryTable* operator->() const ABSL_NO_THREAD_SAFETY_ANALYSIS { return &shared_.table_; }

   private:
    SharedTable& shared_;
  };

  SharedTable(const PolicyKind& policy, TableLimits limits);

  Writer Write() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) { return Writer(*this); }
  // To look at the table with `mutex` alone, which disturbs no reader. Its counts of lookups lag.
  const EntryTable& view() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) { return table_; }

  Mutex mutex;

 private:
  // What one thread has read since the last writer.
  struct alignas(64) Log {
    Mutex mutex;
    std::uint64_t bit = 0;  // In `state_`. Constant.
    std::size_t touched_count ABSL_GUARDED_BY(mutex) = 0;
    std::int64_t hits ABSL_GUARDED_BY(mutex) = 0;
    std::int64_t misses ABSL_GUARDED_BY(mutex) = 0;
    unsigned times_full ABSL_GUARDED_BY(mutex) = 0;
    std::array<Entry*, 64> touched ABSL_GUARDED_BY(mutex){};
  };

  static constexpr std::uint64_t kWriting = std::uint64_t{1} << kThreadSlots;

  // Sets the log's bit. If it must wait for a writer, it lets go of the log meanwhile.
  void Enrol(Log& log) ABSL_EXCLUSIVE_LOCKS_REQUIRED(log.mutex);
  void OnFull(Log& log) ABSL_EXCLUSIVE_LOCKS_REQUIRED(log.mutex);

  // kWriting, or the bit of each log that has been used since the last writer.
  alignas(64) std::atomic<std::uint64_t> state_ = 0;
  EntryTable table_ ABSL_GUARDED_BY(mutex);
  std::array<Log, kThreadSlots> logs_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_STORE_SHARED_TABLE_H_
