#ifndef CISTERN_CACHE_NEAR_POLICIES_POLICY_H_
#define CISTERN_CACHE_NEAR_POLICIES_POLICY_H_

#include <array>
#include <memory>
#include <string_view>

#include "cache/near/store/entry.h"

namespace cistern::cache {

// Decides which entry makes room for a new one. Each shard has its own, and calls it under its
// lock.
class Policy {
 public:
  virtual ~Policy() = default;

  virtual void Add(Entry& entry) = 0;
  virtual void Touch(Entry& /*entry*/) {}
  // The entry is leaving, whether as a victim or for any other reason.
  virtual void Remove(Entry& entry) = 0;

  // The entry to evict, or null if none may go. The caller removes it at once.
  virtual Entry* ChooseVictim() = 0;
};

// Each is defined in a file of its own in this folder.
std::unique_ptr<Policy> MakeAdaptivePolicy();
std::unique_ptr<Policy> MakeLfuPolicy();
std::unique_ptr<Policy> MakeLruPolicy();
std::unique_ptr<Policy> MakeRandomPolicy();
std::unique_ptr<Policy> MakeTtlPolicy();

// The entries that a policy is told of. The others are never evicted.
enum class Evictable { kAll, kWithTtl, kNone };

struct PolicyKind {
  std::string_view name;
  Evictable evictable;
  std::unique_ptr<Policy> (*make)();
};

inline constexpr auto kPolicies = std::to_array<PolicyKind>({
    {"adaptive", Evictable::kAll, MakeAdaptivePolicy},
    {"noeviction", Evictable::kNone, MakeLruPolicy},
    {"allkeys-lru", Evictable::kAll, MakeLruPolicy},
    {"allkeys-lfu", Evictable::kAll, MakeLfuPolicy},
    {"allkeys-random", Evictable::kAll, MakeRandomPolicy},
    {"volatile-lru", Evictable::kWithTtl, MakeLruPolicy},
    {"volatile-lfu", Evictable::kWithTtl, MakeLfuPolicy},
    {"volatile-random", Evictable::kWithTtl, MakeRandomPolicy},
    {"volatile-ttl", Evictable::kWithTtl, MakeTtlPolicy},
});

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_POLICIES_POLICY_H_
