#ifndef CISTERN_CACHE_COUNTERS_H_
#define CISTERN_CACHE_COUNTERS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "redis/call/errors.h"

namespace cistern::cache {

// The `operation` label. The first ten follow the numbers of Operation's fields, less one.
enum class OperationKind {
  kGet,
  kSet,
  kDelete,
  kGetAndDelete,
  kGetAndExpire,
  kExists,
  kExpire,
  kGetTtl,
  kIncrement,
  kExecute,
  kGetMany,
  kDeleteMany,
  kScan,
  kBorrow,
  kSubscribe,
  kGetOrClaim,
  kFill,
  kBatch,  // A batch that was refused whole, or an operation of no kind.
};
inline constexpr auto kOperationNames = std::to_array<std::string_view>(
    {"get", "set", "delete", "get_and_delete", "get_and_expire", "exists", "expire", "get_ttl",
     "increment", "execute", "get_many", "delete_many", "scan", "borrow", "subscribe",
     "get_or_claim", "fill", "batch"});
static_assert(kOperationNames.size() == static_cast<std::size_t>(OperationKind::kBatch) + 1);

// One client's operations on one cache, by kind and outcome. Lock-free.
class OperationCounters {
 public:
  void Count(OperationKind kind, const absl::Status& outcome, std::uint64_t times = 1) {
    const std::size_t column =
        outcome.ok() ? kReasonCount : static_cast<std::size_t>(ReasonOf(outcome));
    counts_[static_cast<std::size_t>(kind)][column].fetch_add(times, std::memory_order_relaxed);
  }

  // Calls visit(operation, outcome, count) for each count that is not zero.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
      for (std::size_t column = 0; column <= kReasonCount; ++column) {
        const std::uint64_t count = counts_[kind][column];
        if (count == 0) continue;
        visit(kOperationNames[kind],
              column == kReasonCount ? "ok" : Name(static_cast<Reason>(column)), count);
      }
    }
  }

 private:
  std::array<std::array<std::atomic<std::uint64_t>, kReasonCount + 1>, kOperationNames.size()>
      counts_{};
};

// The keys that Get, GetMany and GetOrClaim looked up, by where the answer came from.
struct LookupCounters {
  std::atomic<std::uint64_t> near_hits = 0;
  std::atomic<std::uint64_t> hits = 0;
  std::atomic<std::uint64_t> misses = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_COUNTERS_H_
