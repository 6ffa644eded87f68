#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry_containers.h"

namespace cistern::cache {
namespace {

// Remembers recently evicted keys in eight bytes each. A collision forgets the older key.
class Ghosts {
 public:
  // `reach` is about how many evictions are worth remembering.
  void Add(std::uint64_t hash, std::size_t reach) {
    if (slots_.size() <= reach || slots_.size() > 4 * reach + kFewestSlots) {
      slots_ = std::vector<Slot>(2 * reach + kFewestSlots);
    }
    SlotOf(hash) = {Fingerprint(hash), ++evictions_};
  }

  // Forgets the key, and returns how many evictions followed its own.
  std::optional<std::uint32_t> Take(std::uint64_t hash) {
    if (slots_.empty() || SlotOf(hash).fingerprint != Fingerprint(hash)) return std::nullopt;
    return evictions_ - std::exchange(SlotOf(hash), {}).eviction;
  }

 private:
  static constexpr std::size_t kFewestSlots = 64;

  struct Slot {
    std::uint32_t fingerprint = 0;  // 0 when vacant.
    std::uint32_t eviction = 0;
  };

  static std::uint32_t Fingerprint(std::uint64_t hash) { return (hash >> 24) | 1; }
  Slot& SlotOf(std::uint64_t hash) { return slots_[hash % slots_.size()]; }

  std::vector<Slot> slots_;
  std::uint32_t evictions_ = 0;  // May wrap.
};

// S3-FIFO's two queues, with the border between them moved by ghost hits as in ARC.
//
// A new entry starts on probation. It is proven if it is hit twice there, or if it comes back soon
// after being evicted from there; so a scan passes through without touching the proven entries.
// Those get a further round in their queue for each hit, up to a few.
//
// A miss on a key that a queue evicted a moment ago would have been a hit had that queue been a
// little longer, so it grows at the other's cost. The border settles where both gain alike. When
// only recency matters probation takes nearly everything, and the policy is LRU.
class AdaptivePolicy final : public Policy {
 public:
  void Add(Entry& entry) override {
    const std::uint64_t hash = entry.key().hash;
    if (const auto age = probation_ghosts_.Take(hash)) {
      entry.proven = *age <= size();
      if (*age <= margin()) MoveBorder(kStep);
    } else if (const auto proven_age = proven_ghosts_.Take(hash)) {
      // It must prove itself again, or a loop would churn the proven queue for ever.
      if (*proven_age <= margin()) MoveBorder(-kStep);
    }
    QueueOf(entry).Append(entry);
  }

  void Touch(Entry& entry) override {
    if (entry.hits < kMostHits) ++entry.hits;
    QueueOf(entry).MakeNewest(entry);
  }

  void Remove(Entry& entry) override { QueueOf(entry).Remove(entry); }

  Entry* ChooseVictim() override {
    while (size() > 0) {
      Entry& oldest = *(ProbationIsFull() ? probation_ : proven_).oldest();
      if (oldest.proven && oldest.hits > 0) {
        --oldest.hits;
        proven_.MakeNewest(oldest);
      } else if (oldest.proven) {
        proven_ghosts_.Add(oldest.key().hash, margin());
        return &oldest;
      } else if (oldest.hits >= kHitsToProve) {
        Promote(oldest);
      } else {
        probation_ghosts_.Add(oldest.key().hash, size());
        return &oldest;
      }
    }
    return nullptr;
  }

 private:
  static constexpr int kHitsToProve = 2;
  static constexpr int kMostHits = 3;
  static constexpr double kStep = 2;  // In entries.
  // Neither queue may vanish, or it could not show that it deserves to grow.
  static constexpr double kLeastShare = 0.02;

  std::size_t size() const { return probation_.size() + proven_.size(); }
  // How many evictions ago counts as "a moment ago".
  std::size_t margin() const { return size() / 10; }
  EntryList& QueueOf(const Entry& entry) { return entry.proven ? proven_ : probation_; }

  bool ProbationIsFull() const {
    return static_cast<double>(probation_.bytes()) >=
           probation_share_ * static_cast<double>(probation_.bytes() + proven_.bytes());
  }

  void MoveBorder(double entries) {
    const double step = entries / static_cast<double>(size() + 1);
    probation_share_ = std::clamp(probation_share_ + step, kLeastShare, 1 - kLeastShare);
  }

  void Promote(Entry& entry) {
    probation_.Remove(entry);
    entry.proven = true;
    entry.hits = 0;
    proven_.Append(entry);
  }

  EntryList probation_;
  EntryList proven_;
  Ghosts probation_ghosts_;
  Ghosts proven_ghosts_;
  double probation_share_ = 0.1;  // Of the bytes held.
};

}  // namespace

std::unique_ptr<Policy> MakeAdaptivePolicy() { return std::make_unique<AdaptivePolicy>(); }

}  // namespace cistern::cache
