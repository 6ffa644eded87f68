#include <memory>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry_containers.h"

namespace cistern::cache {
namespace {

// Evicts the entry that was read longest ago.
class LruPolicy final : public Policy {
 public:
  void Add(Entry& entry) override { entries_.Append(entry); }
  void Touch(Entry& entry) override { entries_.MakeNewest(entry); }
  void Remove(Entry& entry) override { entries_.Remove(entry); }
  Entry* ChooseVictim() override { return entries_.oldest(); }

 private:
  EntryList entries_;
};

}  // namespace

std::unique_ptr<Policy> MakeLruPolicy() { return std::make_unique<LruPolicy>(); }

}  // namespace cistern::cache
