#include "cache/cache.h"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <utility>

#include "cache/near/near_cache.h"
#include "cache/near/near_writes.h"
#include "cache/subscribe/hub.h"

namespace cistern::cache {
namespace {

std::string_view AccessName(Access access) {
  constexpr std::array<std::string_view, 4> kNames = {"no", "read", "write", "script"};
  return kNames[static_cast<std::size_t>(access)];
}

}  // namespace

absl::Status Grant::Require(Access needed, std::string_view what) const {
  if (access >= needed) return absl::OkStatus();
  return MakeError(
      Reason::kNotAllowed,
      fmt::format("cache {}: {} needs {} access, and client {} has {} access", cache->name(), what,
                  AccessName(needed), client, AccessName(access)));
}

absl::Status Grant::Admit(CallContext& call, std::size_t wire_bytes) const {
  if (access == Access::kNone) {
    return MakeError(Reason::kNotAllowed,
                     fmt::format("cache {}: client {} has no access", cache->name(), client));
  }
  call.account = &cache->account();
  // A request is held twice: parsed, and encoded for Redis.
  call.Keep(call.account->ChargeAnyway(kBytesPerCall + 2 * wire_bytes));
  if (call.account->HasRoom()) return absl::OkStatus();
  return MakeError(Reason::kOverloaded,
                   fmt::format("cache {}: calls under way hold too much memory; its share of "
                               "limits.max_pending_bytes is {} bytes",
                               cache->name(), cache->account().limit()));
}

Done Counted(GrantPtr grant, std::shared_ptr<const CallContext> call, OperationKind kind,
             Done done) {
  return [grant = std::move(grant), call = std::move(call), kind,
          done = std::move(done)](absl::Status answer) mutable {
    grant->counters->Count(kind, Outcome(answer, call->departure(), call->waits_on_purpose));
    done(std::move(answer));
  };
}

Cache::Cache(redis::Runtime& runtime, const Settings& settings)
    : name_(settings.name),
      account_(runtime.ledger().OfCache(settings.name)),
      client_(runtime, settings.name, settings.deployment, settings.tuning,
              /*identifies_servers=*/settings.near_cache.has_value()),
      near_(settings.near_cache ? NearCache::Start(*client_.router(), *settings.near_cache)
                                : nullptr),
      audience_(std::make_shared<const Audience>(near_ ? Audience{.same_database = {near_}}
                                                       : Audience())),
      claims_(std::make_shared<ClaimQueues>(runtime.main_loop(), settings.name)),
      settings_(std::make_shared<const Settings>(settings)) {}

bool Cache::CanBecome(const Settings& settings) const {
  const auto present = this->settings();
  return settings.deployment == present->deployment && settings.near_cache == present->near_cache;
}

void Cache::Reconfigure(const Settings& settings, const Limits& limits,
                        std::size_t max_pending_bytes) {
  account_.SetLimit(max_pending_bytes);
  if (settings.tuning != *client_.tuning()) client_.Retune(settings.tuning);
  const std::lock_guard lock(mutex_);
  settings_ = std::make_shared<const Settings>(settings);
  limits_ = limits;
}

void Cache::Retire() {
  client_.SetInService(false);
  // It leaves every audience, so it would miss the writes that go through this Cistern.
  if (near_) near_->Stop();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Hub> hub = hub_.lock();
  lock.unlock();
  if (hub) hub->CloseIfRetired();
}

std::shared_ptr<Hub> Cache::ShareHub() {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Hub> hub = hub_.lock();
  if (!hub) hub_ = hub = Hub::Start(client_.router(), account_);
  return hub;
}

GrantPtr Cache::GrantTo(const std::string& client, Access access) {
  const std::lock_guard lock(mutex_);
  return std::make_shared<const Grant>(
      Grant{shared_from_this(), settings_, limits_, client, access, &counters_[client]});
}

void Cache::Send(std::shared_ptr<redis::CommandBatch> batch, redis::Task done) {
  NearWrites writes(audience_);
  writes.Add(*batch);
  if (writes.empty()) return client_.Run(std::move(batch), std::move(done));
  client_.Run(std::move(batch), [self = shared_from_this(), writes = std::move(writes),
                                 done = std::move(done)]() mutable {
    writes.Release();
    done();
  });
}

std::shared_ptr<const Settings> Cache::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

std::vector<Cache::OperationCount> Cache::OperationCounts(OutcomesBy by) const {
  std::vector<OperationCount> counts;
  const std::lock_guard lock(mutex_);
  for (const auto& entry : counters_) {
    entry.second.ForEach(by, [&](auto operation, auto outcome, std::uint64_t count) {
      counts.push_back({entry.first, operation, outcome, count});
    });
  }
  return counts;
}

}  // namespace cistern::cache
