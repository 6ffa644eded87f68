#include "service/admin/doctor/pool_findings.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "base/clock.h"

namespace cistern::service {
namespace {

constexpr std::size_t kMostHoldersNamed = 3;
constexpr std::string_view kAdviceOnLeases =
    "`cisternctl connections` lists the leases, and `cisternctl invalidate ID` takes one back; if "
    "all are needed, raise ";

using PooledConnection = redis::ConnectionPool::ObjectInfo;

// A lease on the shared lane ends within moments, so none is to blame for a full pool.
bool IsLongLease(const PooledConnection& connection) {
  return connection.state == pool::ObjectState::kAllocated &&
         connection.key.lane != redis::Lane::kShared;
}

std::string HolderOf(const PooledConnection& connection) {
  if (connection.key.lane == redis::Lane::kListener) return "a near cache or the subscriptions";
  const redis::Connection::Holder holder = connection.object->holder();
  return fmt::format("client {} at {} ({}, last command {})", holder.caller.client,
                     holder.caller.peer, holder.caller.rpc,
                     holder.last_command.empty() ? "none" : holder.last_command);
}

// "; 2 held by client a at PEER (Borrow, last command WATCH) for up to 5s", the greatest first.
std::string DescribeHolders(const std::vector<PooledConnection>& connections,
                            absl::FunctionRef<bool(const redis::PoolKey&)> selects) {
  struct Holding {
    std::string holder;
    int count = 0;
    Duration longest{};
  };
  const TimePoint now = Now();
  std::map<std::string, Holding> by_holder;
  for (const PooledConnection& connection : connections) {
    if (!IsLongLease(connection) || !selects(connection.key)) continue;
    const std::string holder = HolderOf(connection);
    Holding& holding = by_holder.try_emplace(holder, Holding{holder}).first->second;
    ++holding.count;
    holding.longest = std::max(holding.longest, now - connection.last_borrow_time.value_or(now));
  }
  std::vector<Holding> holdings;
  holdings.reserve(by_holder.size());
  for (const auto& [holder, holding] : by_holder) holdings.push_back(holding);
  std::ranges::sort(holdings, std::greater(),
                    [](const Holding& one) { return std::pair(one.count, one.longest); });

  std::string text;
  for (std::size_t i = 0; i < holdings.size(); ++i) {
    if (i == kMostHoldersNamed)
      return text + fmt::format("; and {} more holders", holdings.size() - i);
    text += fmt::format("; {} held by {} for up to {}", holdings[i].count, holdings[i].holder,
                        ToText(std::chrono::ceil<std::chrono::seconds>(holdings[i].longest)));
  }
  return text;
}

// It is routine for the other lanes to be at a small limit.
bool IsExhausted(redis::Lane lane, const pool::KeyStats& stats) {
  if (stats.max == pool::kNoLimit || stats.active < stats.max) return false;
  return lane == redis::Lane::kExclusive || (lane == redis::Lane::kListener && stats.waiters > 0);
}

}  // namespace

PoolExamination::PoolExamination(const cache::Registry& caches)
    : keys_(caches.PoolStats()), connections_(caches.runtime().pool().ListObjects()) {}

redis::Diagnosis PoolExamination::ChecksOf(const redis::Profile& cache,
                                           std::string_view node) const {
  redis::Diagnosis checks;
  std::map<std::string, std::vector<std::string>> suspended_lanes;  // By node.
  std::optional<pool::KeyStats> sum;
  for (const redis::ConnectionPool::KeyInfo& info : keys_) {
    const redis::Endpoint& endpoint = *info.key.endpoint;
    if (endpoint.profile.get() != &cache || (!node.empty() && node != endpoint.node)) continue;
    (sum ? *sum : sum.emplace()) += info.stats;
    if (info.stats.suspended) suspended_lanes[endpoint.node].emplace_back(Name(info.key.lane));
    if (!IsExhausted(info.key.lane, info.stats)) continue;
    const std::string detail = fmt::format(
        "the {} lane is exhausted, so its calls get POOL_EXHAUSTED: {} of {} lent, {} waiting{}",
        Name(info.key.lane), info.stats.active, info.stats.max, info.stats.waiters,
        DescribeHolders(connections_, [&](const auto& key) { return key == info.key; }));
    checks.push_back(
        redis::CheckOf(endpoint.node, "pool",
                       {false, detail, std::string(kAdviceOnLeases) + "max_total_per_key"}));
  }
  for (const auto& entry : suspended_lanes) {
    const std::string detail = fmt::format(
        "suspended, so calls get POOL_SUSPENDED on these lanes: {}{}",
        absl::StrJoin(entry.second, ", "),
        DescribeHolders(connections_, [&](const redis::PoolKey& key) {
          return key.endpoint->profile.get() == &cache && key.endpoint->node == entry.first;
        }));
    checks.push_back(redis::CheckOf(
        entry.first, "pool",
        {false, detail,
         "end it with `cisternctl resume`; the log's SuspendPool line says who asked for it"}));
  }
  if (!checks.empty() || !sum) return checks;
  return {redis::CheckOf(std::string(node), "pool",
                         {.detail = fmt::format("{} lent, {} idle, {} waiting", sum->active,
                                                sum->idle, sum->waiters)})};
}

redis::Finding PoolExamination::JudgeTotal(int max_total) const {
  const auto held = std::ranges::count_if(connections_, IsLongLease);
  if (held < max_total) {
    return {.detail = fmt::format("{} open, of max_total {}", connections_.size(), max_total)};
  }
  return {.ok = false,
          .detail = fmt::format(
              "max_total is exhausted, so calls to every cache get POOL_EXHAUSTED: {} of {} lent{}",
              held, max_total, DescribeHolders(connections_, [](const auto&) { return true; })),
          .advice = std::string(kAdviceOnLeases) + "max_total"};
}

}  // namespace cistern::service
