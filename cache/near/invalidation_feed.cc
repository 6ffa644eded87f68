#include "cache/near/invalidation_feed.h"

#include <spdlog/spdlog.h>

#include <string_view>
#include <utility>

#include "base/errors.h"
#include "redis/protocol/server_error.h"

namespace cistern::cache {
namespace {

absl::Status RefusalOf(std::string_view command, const redis::Reply& reply) {
  return Annotate(reply.is_error() ? redis::FromServerError(reply.text)
                                   : MakeError(Reason::kRedisError, "an unexpected reply"),
                  command);
}

}  // namespace

std::shared_ptr<InvalidationFeed> InvalidationFeed::Start(std::shared_ptr<redis::Node> node,
                                                          std::shared_ptr<Store> store,
                                                          std::vector<std::string> prefixes,
                                                          std::function<void()> on_change) {
  auto feed = std::make_shared<InvalidationFeed>(node, std::move(store), std::move(prefixes),
                                                 std::move(on_change));
  feed->listener_->Start(feed);
  return feed;
}

InvalidationFeed::InvalidationFeed(const std::shared_ptr<redis::Node>& node,
                                   std::shared_ptr<Store> store, std::vector<std::string> prefixes,
                                   std::function<void()> on_change)
    : node_(node),
      log_prefix_(redis::Describe(node->endpoint())),
      store_(std::move(store)),
      prefixes_(std::move(prefixes)),
      on_change_(std::move(on_change)),
      listener_(std::make_shared<redis::Listener>(
          node->runtime().main_loop(),
          [node](redis::ConnectionCallback done) { node->BorrowListener(std::move(done)); })),
      status_(StillConnecting()) {}

absl::Status InvalidationFeed::StillConnecting() {
  return MakeError(Reason::kRedisNotReady, "still connecting");
}

absl::Status InvalidationFeed::status() const {
  const MutexLock lock(mutex_);
  return status_;
}

redis::ServerId InvalidationFeed::server() const {
  const MutexLock lock(mutex_);
  return server_;
}

void InvalidationFeed::OnConnected(const redis::Connection::Facts& facts) {
  facts_ = facts;
  stage_ = Stage::kRole;
  listener_->Send({"ROLE"});
  listener_->Send({"CLIENT", "ID"});  // Asked again, to have Redis's words if it refuses.
}

void InvalidationFeed::OnMessage(absl::StatusOr<redis::Reply> message) {
  // A message that was skipped may have named any key, so that is a loss too.
  const absl::Status failure = message.ok() ? Advance(*message) : message.status();
  if (failure.ok() || stage_ == Stage::kNone) return;
  OnLost(failure);
  listener_->Drop(failure);
}

void InvalidationFeed::OnLost(const absl::Status& cause) {
  stage_ = Stage::kNone;
  tracker_.reset();
  SetStatus(cause);
}

absl::Status InvalidationFeed::Advance(const redis::Reply& reply) {
  switch (stage_) {
    case Stage::kRole:
      stage_ = Stage::kClientId;
      // Many users may not run ROLE, and then the topology's word is taken.
      if (reply.items.empty() || reply.items[0].text != "slave") break;
      return MakeError(Reason::kRedisNotReady, "the node is a replica");
    case Stage::kClientId: {
      if (!reply.is_integer()) return RefusalOf("CLIENT ID", reply);
      facts_.client_id = reply.integer;
      redis::Words command = {"CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT"};
      command.push_back(std::to_string(reply.integer));
      for (const std::string& prefix : prefixes_) command.insert(command.end(), {"PREFIX", prefix});
      stage_ = Stage::kTracking;
      listener_->Send(std::move(command));
      listener_->Send({"SUBSCRIBE", "__redis__:invalidate"});
      break;
    }
    case Stage::kTracking:
      if (reply.text != "OK") return RefusalOf("CLIENT TRACKING", reply);
      stage_ = Stage::kSubscribe;
      break;
    case Stage::kSubscribe:
      if (!reply.is_array()) return RefusalOf("SUBSCRIBE", reply);
      stage_ = Stage::kInvalidation;
      WatchForOtherServers();
      SetStatus(absl::OkStatus());
      break;
    case Stage::kInvalidation:
      Invalidate(reply);
      break;
    case Stage::kNone:
      break;
  }
  return absl::OkStatus();
}

void InvalidationFeed::WatchForOtherServers() {
  auto on_other_server = [node = node_, weak = std::weak_ptr(listener_)] {
    if (const auto listener = weak.lock()) {
      listener->Drop(MakeError(Reason::kRedisNotReady, "the address now leads to another server"));
    }
    node->FollowAddress();
  };
  tracker_ = std::make_shared<const redis::Tracker>(facts_, std::move(on_other_server));
  node_->endpoint().tracker.Set(tracker_);
}

void InvalidationFeed::Invalidate(const redis::Reply& message) {
  if (message.items.size() != 3 || message.items[0].text != "message") return;
  // A string here is from some client's PUBLISH, and has no items.
  const redis::Reply& keys = message.items[2];
  if (keys.is_nil()) store_->Clear(Removal::kFlushed);
  for (const redis::Reply& key : keys.items) store_->Erase(key.text, Removal::kInvalidated);
}

void InvalidationFeed::SetStatus(absl::Status status) {
  // One line for each outage, however many tries it takes.
  const bool warned = std::exchange(warned_, !status.ok());
  if (warned && status.ok()) spdlog::info("{}: the near cache is in use again", log_prefix_);
  if (!warned && !status.ok()) {
    spdlog::warn("{}: the near cache is not in use: {}", log_prefix_, MessageOf(status));
  }
  {
    const MutexLock lock(mutex_);
    server_ = status.ok() ? tracker_->server : 0;
    status_ = std::move(status);
  }
  on_change_();
}

}  // namespace cistern::cache
