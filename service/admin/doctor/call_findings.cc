#include "service/admin/doctor/call_findings.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "absl/strings/str_join.h"
#include "base/clock.h"

namespace cistern::service {
namespace {

// Failures matter from one operation in this many.
constexpr std::uint64_t kOperationsPerFailure = 20;

struct FaultyOutcome {
  std::string_view name;
  bool late = false;  // The answer did not come in time.
  std::string_view advice;
};

constexpr std::string_view kAdviceOnLateCalls =
    "answers come after the callers' deadlines: compare those with the step `ping`, and set "
    "slow_call_threshold to see where the time goes";

// The other outcomes are successes, or a caller's own doing.
constexpr auto kFaultyOutcomes = std::to_array<FaultyOutcome>({
    {"DEADLINE_EXCEEDED", true, kAdviceOnLateCalls},
    {"TIMEOUT", true, kAdviceOnLateCalls},
    {"OUTCOME_UNKNOWN", true, "writes got no answer: `cisternctl pools` shows the last error"},
    {"OVERLOADED", false,
     "calls under way fill limits.max_pending_bytes: find the slow server or caller, or raise it"},
    {"POOL_EXHAUSTED", false,
     "`cisternctl connections` shows who holds the pool; raise max_total_per_key or max_total"},
    {"POOL_SUSPENDED", false, "end the suspension with `cisternctl resume`"},
    {"REDIS_OUT_OF_MEMORY", false, "raise Redis's maxmemory, or set a maxmemory-policy"},
    {"REDIS_UNREACHABLE", false, "`cisternctl pools` shows the last error of each server"},
    {"REDIS_AUTH_FAILED", false, "check the cache's user and password"},
    {cache::Outcome::kDenied, false,
     "Redis's ACL denies the cache's user a command or a key: ACL LOG in Redis names it"},
    {"REDIS_NOT_READY", false, "Redis is loading, busy, failing over or short of replicas"},
});

const FaultyOutcome* FindFault(std::string_view outcome) {
  const auto* const found = std::ranges::find(kFaultyOutcomes, outcome, &FaultyOutcome::name);
  return found == kFaultyOutcomes.end() ? nullptr : found;
}

// Which failures count.
using FaultFilter = bool (*)(std::string_view operation, const FaultyOutcome& outcome);

// A subscriber's deadline just ends its stream, and a denied command or channel is the caller's
// choice where the caller names it.
bool IsCertainFault(std::string_view operation, const FaultyOutcome& outcome) {
  if (outcome.name != cache::Outcome::kDenied) return !outcome.late || operation != "subscribe";
  return operation != "execute" && operation != "borrow" && operation != "subscribe";
}

bool IsLateAnswer(std::string_view operation, const FaultyOutcome& outcome) {
  return outcome.late && IsCertainFault(operation, outcome);
}

// The commonest of the failures that `counts` accepts; null if they are too few to matter.
const FaultyOutcome* MainFault(const CallTally& calls, FaultFilter counts) {
  std::uint64_t all = 0;
  std::uint64_t failed = 0;
  std::map<const FaultyOutcome*, std::uint64_t> by_outcome;
  for (const auto& [labels, count] : calls) {
    all += count;
    const FaultyOutcome* const outcome = FindFault(labels.second);
    if (outcome == nullptr || !counts(labels.first, *outcome)) continue;
    failed += count;
    by_outcome[outcome] += count;
  }
  if (failed == 0 || failed * kOperationsPerFailure < all) return nullptr;
  return std::ranges::max_element(by_outcome, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

CallTally Sum(const std::vector<CallTally>& tallies) {
  CallTally sum;
  for (const CallTally& tally : tallies) {
    for (const auto& [labels, count] : tally) sum[labels] += count;
  }
  return sum;
}

// "in the last 30s: 12 TIMEOUT, 3 ok"
std::string DescribeOutcomes(const CallTally& calls) {
  std::map<std::string_view, std::uint64_t> by_outcome;
  for (const auto& [labels, count] : calls) by_outcome[labels.second] += count;
  std::multimap<std::uint64_t, std::string_view, std::greater<>> by_count;
  for (const auto& [outcome, count] : by_outcome) by_count.emplace(count, outcome);
  std::vector<std::string> parts;
  for (const auto& [count, outcome] : by_count)
    parts.push_back(fmt::format("{} {}", count, outcome));
  return fmt::format("operations in the last {}: {}", ToText(CallHistory::kWindow),
                     parts.empty() ? "none" : absl::StrJoin(parts, ", "));
}

}  // namespace

bool HasFaults(const std::vector<CallTally>& recent) {
  return std::ranges::any_of(
      recent, [](const CallTally& second) { return MainFault(second, IsCertainFault) != nullptr; });
}

redis::Finding JudgeCalls(const std::vector<CallTally>& recent, const CallTally& watched,
                          bool server_is_slow) {
  const CallTally all = Sum(recent);
  const std::string outcomes = DescribeOutcomes(all);
  if (server_is_slow && !recent.empty() && MainFault(recent.back(), IsLateAnswer) != nullptr) {
    return {.ok = false,
            .detail = "calls miss their deadlines, as Redis is slow; " + outcomes,
            .advice = "see the step `ping`; until Redis is faster, callers need longer deadlines"};
  }
  if (const FaultyOutcome* const fault = MainFault(watched, IsCertainFault)) {
    return {.ok = false,
            .detail = fmt::format("calls fail with {}; {}", fault->name, outcomes),
            .advice = std::string(fault->advice)};
  }
  if (const FaultyOutcome* const fault = MainFault(all, IsCertainFault)) {
    return {
        .detail = fmt::format("calls failed with {} before this check; {}", fault->name, outcomes),
        .advice = fmt::format("if that goes on: {}", fault->advice)};
  }
  return {.detail = outcomes};
}

}  // namespace cistern::service
