#include "service/admin/pools.h"

#include <array>
#include <chrono>
#include <string>
#include <utility>

#include "base/errors.h"
#include "service/admin/proto_time.h"

namespace cistern::service {
namespace {

template <typename Message>
void SetKey(const redis::PoolKey& key, Message& message) {
  message.set_cache(key.endpoint->profile->cache);
  message.set_node(key.endpoint->node);
  message.set_lane(std::string(Name(key.lane)));
}

void SetFigures(const pool::KeyStats& stats, v1::Pool& pool) {
  pool.set_active(stats.active);
  pool.set_idle(stats.idle);
  pool.set_max(stats.max);
  pool.set_waiters(stats.waiters);
  *pool.mutable_oldest_lease_age() = ToProto(stats.oldest_lease_age);
  pool.set_borrowed_count(stats.borrowed_count);
  pool.set_returned_count(stats.returned_count);
  pool.set_created_count(stats.created_count);
  pool.set_destroyed_count(stats.destroyed_count);
  pool.set_destroyed_by_evictor_count(stats.destroyed_by_evictor_count);
  pool.set_destroyed_by_borrow_validation_count(stats.destroyed_by_borrow_validation_count);
  pool.set_abandoned_count(stats.abandoned_count());
  pool.set_timeout_count(stats.timeout_count);
  *pool.mutable_mean_active_time() = ToProto(stats.mean_active_time());
  *pool.mutable_mean_idle_time() = ToProto(stats.mean_idle_time());
  *pool.mutable_mean_borrow_wait() = ToProto(stats.mean_borrow_wait());
  *pool.mutable_max_borrow_wait() = ToProto(stats.max_borrow_wait);
  pool.set_suspended(stats.suspended);
  if (stats.last_error.ok()) return;
  pool.set_last_error(std::string(MessageOf(stats.last_error)));
  *pool.mutable_last_error_time() = ToProto(stats.last_error_time);
}

class PoolWatcher final : public rpc::StreamHandler {
 public:
  PoolWatcher(std::shared_ptr<rpc::Stream> stream, Admin& admin)
      : StreamHandler(std::move(stream)), admin_(admin) {}

  void OnRequest(const rpc::Payload& payload) override {
    absl::Status status = payload.ParseInto(request_);
    if (status.ok()) status = Selection::Of(request_).Check(admin_.caches);
    if (status.ok() && request_.has_interval()) interval_ = FromProto(request_.interval());
    if (interval_ < std::chrono::milliseconds(10)) {
      status = MakeError(Reason::kInvalidRequest, "interval must be at least 10ms");
    }
    status.ok() ? OnWake() : stream().Finish(status);
  }

  void OnWake() override {
    // A reload may have changed the admin token.
    const absl::Status allowed = admin_.config.backend().directory.Get()->CheckAdmin(stream());
    if (!allowed.ok()) return stream().Finish(allowed);
    v1::WatchPoolsResponse response;
    response.set_instance(admin_.instance);
    *response.mutable_total() =
        DescribePools(admin_, Selection::Of(request_), *response.mutable_pools());
    stream().Write(response);
  }

  // A watcher that does not read gets no more.
  void OnSent() override { stream().WakeAfter(interval_); }

 private:
  Admin& admin_;
  v1::WatchPoolsRequest request_;
  Duration interval_ = std::chrono::seconds(1);
};

}  // namespace

v1::Pool DescribePools(const Admin& admin, const Selection& selection,
                       google::protobuf::RepeatedPtrField<v1::Pool>& pools) {
  pool::KeyStats sum;
  for (const auto& [key, stats] : admin.caches.PoolStats()) {
    if (!selection.Has(key)) continue;
    v1::Pool& pool = *pools.Add();
    SetKey(key, pool);
    SetFigures(stats, pool);
    sum += stats;
  }
  v1::Pool total;
  SetFigures(sum, total);
  return total;
}

v1::Connection DescribeConnection(const redis::ConnectionPool::ObjectInfo& info) {
  // In the order of pool::ObjectState.
  constexpr std::array kStates = {v1::CONNECTION_STATE_IDLE, v1::CONNECTION_STATE_ALLOCATED,
                                  v1::CONNECTION_STATE_EVICTION, v1::CONNECTION_STATE_VALIDATION,
                                  v1::CONNECTION_STATE_RETURNING};
  v1::Connection connection;
  connection.set_id(info.id);
  SetKey(info.key, connection);
  connection.set_state(kStates[static_cast<std::size_t>(info.state)]);
  connection.set_redis_client_id(info.object->facts.client_id);
  *connection.mutable_create_time() = ToProto(info.create_time);
  if (info.last_borrow_time) {
    *connection.mutable_last_borrow_time() = ToProto(*info.last_borrow_time);
  }
  if (info.last_use_time) *connection.mutable_last_use_time() = ToProto(*info.last_use_time);
  if (info.last_return_time) {
    *connection.mutable_last_return_time() = ToProto(*info.last_return_time);
  }
  connection.set_borrowed_count(info.borrowed_count);
  if (info.state != pool::ObjectState::kAllocated) return connection;

  v1::Borrower& borrower = *connection.mutable_borrower();
  if (info.key.lane != redis::Lane::kExclusive) {  // It serves many callers at once.
    borrower.set_rpc(info.key.lane == redis::Lane::kShared ? "(pipeline)" : "(listener)");
    return connection;
  }
  const redis::Connection::Holder holder = info.object->holder();
  borrower.set_peer(holder.caller.peer);
  borrower.set_client(holder.caller.client);
  borrower.set_rpc(std::string(holder.caller.rpc));
  borrower.set_last_command(holder.last_command);
  return connection;
}

void ListPools(Admin& admin, const v1::ListPoolsRequest& request, v1::ListPoolsResponse& response,
               Done done) {
  const auto selection = Selection::Of(request);
  *response.mutable_total() = DescribePools(admin, selection, *response.mutable_pools());
  done(selection.Check(admin.caches));
}

rpc::StreamFactory WatchPools(Admin& admin) { return rpc::StreamsOf<PoolWatcher>(admin); }

void ListConnections(Admin& admin, const v1::ListConnectionsRequest& request,
                     v1::ListConnectionsResponse& response, Done done) {
  const auto selection = Selection::Of(request);
  for (const auto& info : admin.caches.runtime().pool().ListObjects()) {
    if (selection.Has(info.key)) *response.add_connections() = DescribeConnection(info);
  }
  done(selection.Check(admin.caches));
}

}  // namespace cistern::service
