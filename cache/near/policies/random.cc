#include <memory>
#include <random>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry_containers.h"

namespace cistern::cache {
namespace {

// Evicts any entry with equal chance.
class RandomPolicy final : public Policy {
 public:
  void Add(Entry& entry) override { entries_.Append(entry); }
  void Remove(Entry& entry) override { entries_.Remove(entry); }
  Entry* ChooseVictim() override {
    return entries_.size() == 0 ? nullptr : &entries_[random_() % entries_.size()];
  }

 private:
  EntryArray<&Entry::position> entries_;
  std::minstd_rand random_;
};

}  // namespace

std::unique_ptr<Policy> MakeRandomPolicy() { return std::make_unique<RandomPolicy>(); }

}  // namespace cistern::cache
