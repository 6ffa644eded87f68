#ifndef CISTERN_REDIS_CLIENT_H_
#define CISTERN_REDIS_CLIENT_H_

#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "base/per_thread.h"
#include "redis/commands/command_table.h"
#include "redis/insight/monitor.h"
#include "redis/routing/dispatch.h"
#include "redis/routing/router.h"
#include "redis/routing/table_loader.h"
#include "redis/runtime.h"
#include "redis/settings.h"

namespace cistern::redis {

// One cache's access to its Redis deployment. Thread-safe.
class Client {
 public:
  // With `identifies_servers`, each reply says which server gave it, at the cost of one more round
  // trip for each new connection.
  Client(Runtime& runtime, std::string cache, Deployment deployment, const Tuning& tuning,
         bool identifies_servers = false);
  ~Client();

  // As Dispatch().
  void Run(std::shared_ptr<CommandBatch> batch, Task done) {
    Dispatch(router_owners_.mine(), std::move(batch), std::move(done));
  }

  TableLoader& command_table() const { return table_loader_; }

  // Applies to open connections too. One caller at a time.
  void Retune(const Tuning& tuning);
  std::shared_ptr<const Tuning> tuning() const { return profile_->tuning.Get(); }

  // Shows or hides the cache's pools, so that no two of one name are ever shown.
  void SetInService(bool in_service) { profile_->in_service = in_service; }

  // Whether every primary answered when it was last asked.
  bool Reachable() const { return monitor_.Reachable(); }
  const Monitor& monitor() const { return monitor_; }
  // As redis::TrySecrets().
  void TrySecrets(absl::AnyInvocable<void(absl::Status)> done) const;

  Runtime& runtime() const { return router_->runtime(); }
  const std::shared_ptr<Router>& router() const { return router_; }
  std::shared_ptr<const Profile> profile() const { return profile_; }

 private:
  const std::shared_ptr<Profile> profile_;
  const std::shared_ptr<Router> router_;
  PerThread<std::shared_ptr<Router>> router_owners_;  // Each with a reference count of its own.
  mutable TableLoader table_loader_;
  const Monitor monitor_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_CLIENT_H_
