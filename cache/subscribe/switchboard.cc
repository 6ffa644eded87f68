#include "cache/subscribe/switchboard.h"

#include <algorithm>
#include <optional>

#include "base/errors.h"
#include "redis/protocol/server_error.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::cache {
namespace {

// The bookkeeping of one message, and more than its framing on the wire.
constexpr std::size_t kBytesPerNotice = 256;

bool IsListening(const Subscriber& subscriber) {
  return subscriber.unconfirmed == 0 && !subscriber.mailbox.closed();
}

}  // namespace

void Switchboard::Add(Subscriber& subscriber) {
  subscribers_.insert(&subscriber);
  for (const Topic& topic : subscriber.topics) {
    Line& line = lines_[topic];
    line.subscribers.insert(&subscriber);
    if (!line.confirmed) ++subscriber.unconfirmed;
    if (connected_ && line.asked_by == 0) line.asked_by = Send("SUBSCRIBE", topic);
  }
  if (subscriber.unconfirmed == 0) Announce(subscriber);
}

void Switchboard::Remove(Subscriber& subscriber) {
  subscribers_.erase(&subscriber);
  for (const Topic& topic : subscriber.topics) {
    const auto line = lines_.find(topic);
    line->second.subscribers.erase(&subscriber);
    if (!line->second.subscribers.empty()) continue;
    if (line->second.asked_by != 0) Send("UNSUBSCRIBE", topic);
    lines_.erase(line);
  }
}

void Switchboard::OnConnected() {
  connected_ = true;
  for (auto& [topic, line] : lines_) line.asked_by = Send("SUBSCRIBE", topic);
}

void Switchboard::OnLost() {
  connected_ = false;
  unanswered_.clear();
  for (auto& [topic, line] : lines_) {
    line.asked_by = 0;
    line.confirmed = false;
  }
  for (Subscriber* subscriber : subscribers_) subscriber->unconfirmed = subscriber->topics.size();
}

absl::Status Switchboard::OnPush(redis::Reply push) {
  std::vector<redis::Reply>& parts = push.items;
  if (parts.size() == 3 && parts[0].text == "message") {
    Deliver({false, parts[1].text}, parts[1].text, std::move(parts[2].text));
  } else if (parts.size() == 4 && parts[0].text == "pmessage") {
    Deliver({true, std::move(parts[1].text)}, std::move(parts[2].text), std::move(parts[3].text));
  } else if (!unanswered_.empty()) {
    return OnReply(push);
  }
  return absl::OkStatus();
}

void Switchboard::OnSkipped() {
  for (Subscriber* subscriber : subscribers_) {
    if (IsListening(*subscriber)) subscriber->mailbox.PutGap();
  }
}

void Switchboard::CloseAll(const absl::Status& cause) {
  for (Subscriber* subscriber : subscribers_) subscriber->mailbox.Close(cause);
}

void Switchboard::CloseUnstarted(const absl::Status& cause) {
  for (Subscriber* subscriber : subscribers_) {
    if (!subscriber->started) subscriber->mailbox.Close(cause);
  }
}

// One topic a command, since Redis refuses a whole command for one forbidden channel.
std::uint64_t Switchboard::Send(const char* verb, const Topic& topic) {
  send_({fmt::format("{}{}", topic.is_pattern ? "P" : "", verb), topic.name});
  unanswered_.push_back(topic);
  return answered_ + unanswered_.size();
}

absl::Status Switchboard::OnReply(const redis::Reply& reply) {
  absl::Status refusal = reply.is_error() ? redis::FromServerError(reply.text) : absl::OkStatus();
  // BUSY may have answered the heartbeat instead, so later replies could not be told apart.
  if (absl::IsUnavailable(refusal)) return refusal;

  const Topic topic = std::move(unanswered_.front());
  unanswered_.pop_front();
  ++answered_;
  const auto found = lines_.find(topic);
  if (found == lines_.end() || found->second.asked_by != answered_) return absl::OkStatus();
  Line& line = found->second;

  if (refusal.ok()) {
    line.confirmed = true;
    for (Subscriber* subscriber : line.subscribers) {
      if (--subscriber->unconfirmed == 0) Announce(*subscriber);
    }
    return absl::OkStatus();
  }

  line.asked_by = 0;
  refusal = Annotate(refusal,
                     fmt::format("{}, {} '{}'", context_, topic.is_pattern ? "pattern" : "channel",
                                 Printable(topic.name)));
  for (Subscriber* subscriber : line.subscribers) subscriber->mailbox.Close(refusal);
  return absl::OkStatus();
}

// A gap is told only now, so that a caller who then reads the state afresh misses nothing.
void Switchboard::Announce(Subscriber& subscriber) {
  if (std::exchange(subscriber.started, true)) {
    subscriber.mailbox.PutGap();
  } else {
    subscriber.mailbox.PutSubscribed();
  }
}

void Switchboard::Deliver(const Topic& topic, std::string channel, std::string payload) {
  const auto line = lines_.find(topic);
  if (line == lines_.end()) return;
  const auto notice = std::make_shared<Notice>();
  notice->response.set_channel(std::move(channel));
  notice->response.set_payload(std::move(payload));
  if (topic.is_pattern) notice->response.set_pattern(topic.name);
  const std::size_t wire_bytes = notice->response.ByteSizeLong();
  notice->bytes = wire_bytes + kBytesPerNotice;

  std::optional<bool> has_room;  // Found out only if someone wants it.
  for (Subscriber* subscriber : line->second.subscribers) {
    if (!IsListening(*subscriber)) continue;
    if (subscriber->mailbox.bytes() > subscriber->max_bytes) {
      CutOff(*subscriber);
      continue;
    }
    const bool fits = wire_bytes <= subscriber->max_bytes;
    if (fits && !has_room) has_room = MakeRoom(*notice);
    if (fits && *has_room) {
      subscriber->mailbox.Put(notice);
    } else {
      subscriber->mailbox.PutGap();
    }
  }
}

// Those who are furthest behind pay for a full share. Nobody is to blame for a full budget.
bool Switchboard::MakeRoom(Notice& notice) {
  // Never less than one message, however small the budget.
  share_.SetLimit(std::max(budget_.limit() / 4, notice.bytes));
  while (share_.used() + notice.bytes > share_.limit()) {
    Subscriber& slowest = **std::ranges::max_element(
        subscribers_, {}, [](const Subscriber* one) { return one->mailbox.bytes(); });
    if (slowest.mailbox.bytes() == 0) break;
    CutOff(slowest);
  }
  std::optional<Charge> charge = share_.TryCharge(notice.bytes);
  if (charge) notice.charge = *std::move(charge);
  return charge.has_value();
}

void Switchboard::CutOff(Subscriber& subscriber) const {
  subscriber.mailbox.Close(MakeError(
      Reason::kOverloaded,
      fmt::format("{}: the subscriber fell {} bytes behind and was cut off; read faster, and "
                  "subscribe again",
                  context_, subscriber.mailbox.bytes())));
}

}  // namespace cistern::cache
