#include "cache/subscribe/subscription.h"

#include <set>
#include <string>
#include <utility>

#include "base/errors.h"
#include "cache/subscribe/hub.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cache {
namespace {

// Redis echoes each name, and hangs up on everyone if the echoes fill its output buffer.
constexpr std::size_t kMaxTopicName = 4096;
constexpr std::size_t kBytesPerTopic = 160;

absl::Status CheckTopic(const Topic& topic) {
  const char* const field = topic.is_pattern ? "patterns" : "channels";
  if (topic.name.empty()) {
    return MakeError(Reason::kInvalidRequest, fmt::format("{}: a name is empty", field));
  }
  if (topic.name.size() > kMaxTopicName) {
    return MakeError(Reason::kTooLarge, fmt::format("{}: a name has {} bytes, and the limit is {}",
                                                    field, topic.name.size(), kMaxTopicName));
  }
  if (!topic.is_pattern && topic.name == "__redis__:invalidate") {
    return MakeError(Reason::kInvalidRequest,
                     "channels: __redis__:invalidate is reserved for Redis's key tracking");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::set<Topic>> TopicsOf(const v1::SubscribeRequest& request,
                                         const Limits& limits) {
  const int count = request.channels_size() + request.patterns_size();
  if (count == 0) return MakeError(Reason::kInvalidRequest, "give some channels or patterns");
  if (count > limits.max_batch_operations) {
    return MakeError(Reason::kTooLarge,
                     fmt::format("{} channels and patterns; limits.max_batch_operations is {}",
                                 count, limits.max_batch_operations));
  }
  std::set<Topic> topics;
  for (const std::string& name : request.channels()) topics.insert({false, name});
  for (const std::string& name : request.patterns()) topics.insert({true, name});
  for (const Topic& topic : topics) {
    if (absl::Status status = CheckTopic(topic); !status.ok()) return status;
  }
  return topics;
}

}  // namespace

std::size_t Subscription::Weigh(const v1::SubscribeRequest& request) {
  return request.ByteSizeLong() +
         kBytesPerTopic * (request.channels_size() + request.patterns_size());
}

absl::StatusOr<std::unique_ptr<Subscription>> Subscription::Open(
    GrantPtr grant, const v1::SubscribeRequest& request, std::function<void()> on_ready) {
  if (absl::Status status = grant->Require(Access::kRead, "Subscribe"); !status.ok()) return status;
  auto topics = TopicsOf(request, grant->limits);
  if (!topics.ok()) return Annotate(topics.status(), "cache " + grant->cache->name());
  Subscriber subscriber{*std::move(topics), grant->limits.max_message_size,
                        Mailbox(std::move(on_ready))};
  return std::make_unique<Subscription>(std::move(grant), std::move(subscriber));
}

Subscription::Subscription(GrantPtr grant, Subscriber subscriber)
    : grant_(std::move(grant)),
      hub_(grant_->cache->ShareHub()),
      subscriber_(std::move(subscriber)) {
  hub_->Add(subscriber_);
}

Subscription::~Subscription() { hub_->Remove(subscriber_); }

absl::StatusOr<std::vector<NoticePtr>> Subscription::Take(std::size_t max_bytes) {
  return hub_->Take(subscriber_, max_bytes);
}

}  // namespace cistern::cache
