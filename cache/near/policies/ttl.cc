#include <memory>

#include "cache/near/policies/policy.h"
#include "cache/near/store/entry_containers.h"

namespace cistern::cache {
namespace {

// Evicts the entry whose key Redis will expire first.
class TtlPolicy final : public Policy {
 public:
  void Add(Entry& entry) override { entries_.Add(entry); }
  void Remove(Entry& entry) override { entries_.Remove(entry); }
  Entry* ChooseVictim() override { return entries_.lowest(); }

 private:
  EntryHeap<&Entry::key_expiry, &Entry::position> entries_;
};

}  // namespace

std::unique_ptr<Policy> MakeTtlPolicy() { return std::make_unique<TtlPolicy>(); }

}  // namespace cistern::cache
