#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memory>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry_containers.h"

namespace cistern::cache {
namespace {

// Evicts the entry with the fewest reads, where a read's weight halves with each half-life.
//
// An entry's score is `age_` + log2(its decayed count). All counts decay at one rate, so a score
// stays true, and the heap in order, without the entry being visited.
class LfuPolicy final : public Policy {
 public:
  void Add(Entry& entry) override {
    entry.score = Tick();
    entries_.Add(entry);
  }

  void Touch(Entry& entry) override {
    const double age = Tick();
    entry.score = age + std::log2(std::exp2(entry.score - age) + 1);
    entries_.Reorder(entry);
  }

  void Remove(Entry& entry) override { entries_.Remove(entry); }
  Entry* ChooseVictim() override { return entries_.lowest(); }

 private:
  // A half-life is measured in reads, so a quiet cache forgets nothing.
  static constexpr std::size_t kHalfLifePerEntry = 10;
  static constexpr std::size_t kShortestHalfLife = 320;

  double Tick() {
    const std::size_t half_life = std::max(kShortestHalfLife, kHalfLifePerEntry * entries_.size());
    return age_ += 1 / static_cast<double>(half_life);
  }

  EntryHeap<&Entry::score, &Entry::position> entries_;
  double age_ = 0;  // In half-lives.
};

}  // namespace

std::unique_ptr<Policy> MakeLfuPolicy() { return std::make_unique<LfuPolicy>(); }

}  // namespace cistern::cache
