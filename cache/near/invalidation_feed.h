#ifndef CISTERN_CACHE_NEAR_INVALIDATION_FEED_H_
#define CISTERN_CACHE_NEAR_INVALIDATION_FEED_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cache/near/store/store.h"
#include "pool/mutex.h"
#include "redis/pooling/listener.h"
#include "redis/pooling/node.h"
#include "redis/protocol/reply.h"

namespace cistern::cache {

// Has one primary report every write, and erases the written keys from a store. Thread-safe.
//
// It uses CLIENT TRACKING's broadcast mode, redirected to its own connection. That works over
// RESP2, and does not depend on which pooled connection read a key or on whether that still lives.
class InvalidationFeed final : public redis::Listener::Delegate {
 public:
  // `on_change` runs on a loop, with no lock held, whenever status() may have changed.
  // REQUIRES: none of `prefixes` starts with another.
  static std::shared_ptr<InvalidationFeed> Start(std::shared_ptr<redis::Node> node,
                                                 std::shared_ptr<Store> store,
                                                 std::vector<std::string> prefixes,
                                                 std::function<void()> on_change);
  InvalidationFeed(const std::shared_ptr<redis::Node>& node, std::shared_ptr<Store> store,
                   std::vector<std::string> prefixes, std::function<void()> on_change);

  // OK while no write can go unreported.
  absl::Status status() const;
  // What status() is at first.
  static absl::Status StillConnecting();
  // The server whose writes it reports; 0 unless status() is OK.
  redis::ServerId server() const;

 private:
  // The reply that is due next.
  enum class Stage { kRole, kClientId, kTracking, kSubscribe, kInvalidation, kNone };

  void OnConnected(const redis::Connection::Facts& facts) override;
  void OnMessage(absl::StatusOr<redis::Reply> message) override;
  void OnLost(const absl::Status& cause) override;

  absl::Status Advance(const redis::Reply& reply);
  void WatchForOtherServers();
  void Invalidate(const redis::Reply& message);
  void SetStatus(absl::Status status);

  const std::shared_ptr<redis::Node> node_;
  const std::string log_prefix_;
  const std::shared_ptr<Store> store_;
  const std::vector<std::string> prefixes_;
  const std::function<void()> on_change_;
  const std::shared_ptr<redis::Listener> listener_;

  // These belong to the listener's calls.
  Stage stage_ = Stage::kNone;
  bool warned_ = false;
  redis::Connection::Facts facts_;
  std::shared_ptr<const redis::Tracker> tracker_;

  mutable Mutex mutex_;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  redis::ServerId server_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_NEAR_INVALIDATION_FEED_H_
