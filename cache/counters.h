#ifndef CISTERN_CACHE_COUNTERS_H_
#define CISTERN_CACHE_COUNTERS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/status.h"
#include "base/call_context.h"
#include "base/errors.h"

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

// The `outcome` label: `ok`, an error's reason, or how the caller left before its answer. Some
// labels cover a finer cause, which `doctor` tells apart.
class Outcome {
 public:
  static constexpr std::string_view kDenied = "NOPERM";  // Redis's ACL refused a command.
  static constexpr std::string_view kLeftAWait = "left a deliberate wait";
  static constexpr std::size_t kLabelCount = kReasonCount + 3;
  static constexpr std::size_t kCount = kLabelCount + 3;

  // A caller that has left never sees `answer`, so its departure is the outcome.
  explicit Outcome(const absl::Status& answer, Departure departure = Departure::kNone,
                   bool waits_on_purpose = false) {
    if (departure != Departure::kNone || answer.ok()) {
      const bool left_a_wait = departure != Departure::kNone && waits_on_purpose;
      index_ = (left_a_wait ? kLabelCount : kReasonCount) + static_cast<std::size_t>(departure);
    } else {
      const Reason reason = ReasonOf(answer);
      const bool denied = reason == Reason::kRedisError && RedisWordOf(answer) == kDenied;
      index_ = denied ? kLabelCount : static_cast<std::size_t>(reason);
    }
  }

  // Indices from kLabelCount on are the finer causes. These two REQUIRE: index < kCount.
  static std::size_t LabelIndexOf(std::size_t index) {
    if (index < kLabelCount) return index;
    return index == kLabelCount ? static_cast<std::size_t>(Reason::kRedisError)
                                : index - kLabelCount + kReasonCount;
  }
  static std::string_view NameAt(std::size_t index) {
    // Each three in the order of Departure.
    constexpr auto kOthers = std::to_array<std::string_view>(
        {"ok", "DEADLINE_EXCEEDED", "CANCELLED", kDenied, kLeftAWait, kLeftAWait});
    return index < kReasonCount ? Name(static_cast<Reason>(index)) : kOthers[index - kReasonCount];
  }

  std::size_t index() const { return index_; }
  std::string_view name() const { return NameAt(LabelIndexOf(index_)); }

 private:
  std::size_t index_;
};

enum class OutcomesBy { kLabel, kCause };

// One client's operations on one cache, by kind and outcome. Lock-free.
class OperationCounters {
 public:
  void Count(OperationKind kind, Outcome outcome, std::uint64_t times = 1) {
    counts_[static_cast<std::size_t>(kind)][outcome.index()].fetch_add(times,
                                                                       std::memory_order_relaxed);
  }

  // Calls visit(operation, outcome, count) for each count that is not zero.
  template <typename Visit>
  void ForEach(OutcomesBy by, Visit visit) const {
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
      std::array<std::uint64_t, Outcome::kCount> sums{};
      for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[by == OutcomesBy::kLabel ? Outcome::LabelIndexOf(i) : i] += counts_[kind][i];
      }
      for (std::size_t i = 0; i < sums.size(); ++i) {
        if (sums[i] != 0) visit(kOperationNames[kind], Outcome::NameAt(i), sums[i]);
      }
    }
  }

 private:
  std::array<std::array<std::atomic<std::uint64_t>, Outcome::kCount>, kOperationNames.size()>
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
