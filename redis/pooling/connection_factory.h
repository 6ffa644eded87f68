#ifndef CISTERN_REDIS_POOLING_CONNECTION_FACTORY_H_
#define CISTERN_REDIS_POOLING_CONNECTION_FACTORY_H_

#include <memory>
#include <utility>

#include "pool/factory.h"
#include "redis/pooling/endpoint.h"

namespace cistern::redis {

class Runtime;

// The pool's steps for Redis connections. Thread-safe.
class ConnectionFactory final : public pool::Factory<PoolKey, Connection> {
 public:
  using Object = std::shared_ptr<Connection>;

  explicit ConnectionFactory(Runtime& runtime) : runtime_(runtime) {}

  void Make(const PoolKey& key, pool::ObjectId id, MakeCallback done) override {
    MakeFor(key, id, pool::kNoAffinity, std::move(done));
  }
  void MakeFor(const PoolKey& key, pool::ObjectId id, pool::Affinity affinity,
               MakeCallback done) override;
  // A connection never leaves its database, so there is nothing to set up again.
  void Activate(const PoolKey&, const Object&, pool::StepCallback done) override {
    done(absl::OkStatus());
  }
  void Validate(const PoolKey& key, const Object& connection, pool::StepCallback done) override;
  void Passivate(const PoolKey& key, const Object& connection, pool::StepCallback done) override;
  void Destroy(const PoolKey& key, Object connection, pool::DestroyReason reason) override;

  bool IsBroken(const Connection& connection) override { return connection.closed(); }
  bool NeedsActivate(const Connection&) override { return false; }
  bool NeedsPassivate(const Connection& connection) override {
    return connection.dirty || connection.spent;
  }
  pool::Affinity AffinityOf(const Connection& connection) override {
    return AffinityFor(connection.loop());
  }

 private:
  Runtime& runtime_;
};

// Says why the node's connections are being replaced, in the log and in its pools' last_error.
void ReportReadOnly(ConnectionPool& pool, const std::shared_ptr<Endpoint>& endpoint);

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_POOLING_CONNECTION_FACTORY_H_
