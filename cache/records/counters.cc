#include "cache/records/counters.h"

#include <cstddef>

namespace cistern::cache {

void OperationCounters::ForEach(OutcomesBy by, Visitor visit) const {
  for (std::size_t kind = 0; kind < OperationKind::Count(); ++kind) {
    std::array<std::uint64_t, Outcome::kCount> sums{};
    counts_.ForEach([&](const Counts& counts) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[by == OutcomesBy::kLabel ? Outcome::LabelIndexOf(i) : i] += counts.by_kind[kind][i];
      }
    });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (sums[i] != 0) visit(OperationKind(kind).label(), Outcome::NameAt(i), sums[i]);
    }
  }
}

void LookupCounters::Add(const Lookups& lookups) {
  if (lookups.near_hits > 0) counts_.mine().near_hits += lookups.near_hits;
  if (lookups.hits > 0) counts_.mine().hits += lookups.hits;
  if (lookups.misses > 0) counts_.mine().misses += lookups.misses;
}

Lookups LookupCounters::Sum() const {
  Lookups sum;
  counts_.ForEach([&](const Counts& counts) {
    sum.near_hits += counts.near_hits;
    sum.hits += counts.hits;
    sum.misses += counts.misses;
  });
  return sum;
}

}  // namespace cistern::cache
