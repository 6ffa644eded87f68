#ifndef CISTERN_CACHE_SUBSCRIBE_SWITCHBOARD_H_
#define CISTERN_CACHE_SUBSCRIBE_SWITCHBOARD_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/ledger.h"
#include "cache/subscribe/mailbox.h"
#include "redis/protocol/reply.h"

namespace cistern::cache {

struct Topic {
  bool is_pattern = false;
  std::string name;

  auto operator<=>(const Topic&) const = default;
};

// One caller's stream.
struct Subscriber {
  std::set<Topic> topics;  // Never empty.
  // The largest message that it may be sent, and how far it may fall behind.
  std::size_t max_bytes = 0;
  Mailbox mailbox;

  // The switchboard's.
  std::size_t unconfirmed = 0;  // It gets no message until this is zero.
  bool started = false;         // It has been sent `subscribed`.
};

// Shares one subscribed connection among any number of subscribers: decides what to tell Redis, and
// sorts what Redis says into mailboxes. It has no socket, and is not thread-safe.
class Switchboard {
 public:
  // Sends one command, whose reply comes to OnPush() in its turn.
  using Sender = std::function<void(std::vector<std::string>)>;

  // Waiting messages take at most a quarter of `budget`. Errors start with `context`.
  Switchboard(Account& budget, std::string context, Sender send)
      : budget_(budget), context_(std::move(context)), send_(std::move(send)) {}

  // `subscriber` must live until it is removed, even after its mailbox is closed.
  void Add(Subscriber& subscriber);
  void Remove(Subscriber& subscriber);

  void OnConnected();
  void OnLost();
  // An error means that Redis cannot take subscriptions just now, so the connection must go.
  absl::Status OnPush(redis::Reply push);
  // A push was too large to read.
  void OnSkipped();

  void CloseAll(const absl::Status& cause);
  void CloseUnstarted(const absl::Status& cause);

 private:
  struct Line {
    std::set<Subscriber*> subscribers;
    std::uint64_t asked_by = 0;  // Which command of this connection subscribes to it.
    bool confirmed = false;
  };

  std::uint64_t Send(const char* verb, const Topic& topic);
  absl::Status OnReply(const redis::Reply& reply);
  static void Announce(Subscriber& subscriber);
  void Deliver(const Topic& topic, std::string channel, std::string payload);
  bool MakeRoom(Notice& notice);
  void CutOff(Subscriber& subscriber) const;

  Account& budget_;
  Account& share_ = budget_.Part("subscribers");
  const std::string context_;
  const Sender send_;
  std::set<Subscriber*> subscribers_;
  std::map<Topic, Line> lines_;
  bool connected_ = false;
  std::deque<Topic> unanswered_;
  std::uint64_t answered_ = 0;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_SUBSCRIBE_SWITCHBOARD_H_
