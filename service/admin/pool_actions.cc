#include "service/admin/pool_actions.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "base/join.h"
#include "service/admin/pools.h"
#include "service/admin/selection.h"

namespace cistern::service {
namespace {

constexpr int kMostConnectionsToAdd = 1024;

redis::ConnectionPool& PoolOf(const Admin& admin) { return admin.caches.runtime().pool(); }

// Answers once the sockets of what was destroyed are closed.
void AnswerWhenClosed(const Admin& admin, Done done) {
  admin.caches.runtime().Settle([done = std::move(done)]() mutable { done(absl::OkStatus()); });
}

absl::Status SetSuspended(const Admin& admin, const Selection& selection, bool suspended,
                          google::protobuf::RepeatedPtrField<v1::Pool>& pools) {
  const MutexLock no_reload(admin.config.reload_mutex());
  if (const auto keys = selection.Keys(admin.caches); !keys.ok()) return keys.status();
  const auto caches = SelectCaches(admin.caches, selection.cache);  // Keys() has checked the name.
  for (const auto& cache : *caches) {
    for (const redis::Lane lane : redis::kLanes) {
      if (!selection.lane.empty() && selection.lane != Name(lane)) continue;
      admin.caches.suspensions().Set(*cache->client().profile(), selection.node, lane, suspended);
    }
  }
  DescribePools(admin, selection, pools);
  return absl::OkStatus();
}

}  // namespace

void AddConnections(Admin& admin, const v1::AddConnectionsRequest& request,
                    v1::AddConnectionsResponse& response, Done done) {
  if (request.count() < 0 || request.count() > kMostConnectionsToAdd) {
    return done(MakeError(Reason::kInvalidRequest,
                          fmt::format("count must be from 0 to {}", kMostConnectionsToAdd)));
  }
  auto keys = Selection::Of(request).Keys(admin.caches);
  if (!keys.ok()) return done(keys.status());
  // An idle listener would never be evicted.
  std::erase_if(*keys, [&](const redis::PoolKey& key) {
    return key.lane == redis::Lane::kListener && request.lane().empty();
  });

  using Outcomes = std::vector<absl::StatusOr<int>>;
  const auto outcomes = Join<Outcomes>(
      Outcomes(keys->size()), [&response, done = std::move(done)](const Outcomes& all) mutable {
        absl::Status failure;
        for (const absl::StatusOr<int>& added : all) {
          failure.Update(added.status());
          response.set_added_count(response.added_count() + added.value_or(0));
        }
        done(response.added_count() == 0 || failure.ok()
                 ? failure
                 : Annotate(failure, fmt::format("added only {}", response.added_count())));
      });
  for (std::size_t i = 0; i < keys->size(); ++i) {
    const redis::PoolKey& key = (*keys)[i];
    PoolOf(admin).AddObjects(
        key, std::max(1, request.count()), [&admin, outcomes, i, key](absl::StatusOr<int> added) {
          if (!added.ok()) {
            added = Annotate(admin.caches.runtime().ExplainBorrowFailure(added.status()),
                             Describe(*key.endpoint));
          }
          (*outcomes)[i] = std::move(added);
        });
  }
}

void ClearPool(Admin& admin, const v1::ClearPoolRequest& request, v1::ClearPoolResponse& response,
               Done done) {
  const auto keys = Selection::Of(request).Keys(admin.caches);
  if (!keys.ok()) return done(keys.status());
  for (const redis::PoolKey& key : *keys) {
    const pool::ClearResult result = PoolOf(admin).Clear(key);
    response.set_destroyed_count(response.destroyed_count() + result.destroyed);
    response.set_marked_count(response.marked_count() + result.marked);
  }
  AnswerWhenClosed(admin, std::move(done));
}

void RunEviction(Admin& admin, const v1::RunEvictionRequest& request,
                 v1::RunEvictionResponse& response, Done done) {
  const auto selection = Selection::Of(request);
  if (const auto keys = selection.Keys(admin.caches); !keys.ok()) return done(keys.status());
  PoolOf(admin).RunEviction([&](const redis::PoolKey& key) { return selection.Has(key); },
                            [&admin, &response, done = std::move(done)](auto result) mutable {
                              response.set_tested_count(result.tested);
                              response.set_destroyed_count(result.destroyed);
                              response.set_abandoned_count(result.abandoned);
                              AnswerWhenClosed(admin, std::move(done));
                            });
}

void InvalidateConnection(Admin& admin, const v1::InvalidateConnectionRequest& request,
                          v1::InvalidateConnectionResponse& response, Done done) {
  for (const auto& info : PoolOf(admin).ListObjects()) {
    if (info.id != request.id()) continue;
    *response.mutable_connection() = DescribeConnection(info);
    PoolOf(admin).Invalidate(info.id, pool::DestroyReason::kInvalidated);
    return AnswerWhenClosed(admin, std::move(done));
  }
  done(
      MakeError(Reason::kInvalidRequest, fmt::format("no connection has the id {}", request.id())));
}

void SuspendPool(Admin& admin, const v1::SuspendPoolRequest& request,
                 v1::SuspendPoolResponse& response, Done done) {
  done(SetSuspended(admin, Selection::Of(request), true, *response.mutable_pools()));
}

void ResumePool(Admin& admin, const v1::ResumePoolRequest& request,
                v1::ResumePoolResponse& response, Done done) {
  done(SetSuspended(admin, Selection::Of(request), false, *response.mutable_pools()));
}

}  // namespace cistern::service
