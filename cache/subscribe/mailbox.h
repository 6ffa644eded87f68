#ifndef CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_
#define CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/ledger.h"
#include "cache/subscribe/subscriber_budget.h"

namespace cistern::cache {

// A serialized SubscribeResponse, shared by all the subscribers that get it. It stays charged to
// the ledger for as long as it is held.
using NoticePtr = std::shared_ptr<const std::string>;

// What it takes to keep a notice of `wire_bytes`, however many subscribers get it.
inline std::size_t NoticeBytes(std::size_t wire_bytes) { return wire_bytes + 256; }

// The notices that wait for one subscriber. Not thread-safe.
class Mailbox {
 public:
  // `on_ready` runs when Take() has something new to give, and must not call back.
  explicit Mailbox(std::function<void()> on_ready) : on_ready_(std::move(on_ready)) {}

  // What must be charged for the mailbox to hold one more notice. Usually nothing.
  std::size_t GrowthBytes() const;

  // These do nothing once it is closed. `growth` is a charge of GrowthBytes(). Two gaps in a row
  // are one, so the last two need no charge.
  void Put(NoticePtr notice, Charge growth);
  void PutSubscribed();
  void PutGap();
  // Drops what waits. The first cause stands.
  void Close(absl::Status cause);

  // The oldest notices, up to the first that passes `max_bytes`, or only one if `budget` cannot pay
  // for their delivery together; or why the mailbox was closed.
  absl::StatusOr<std::vector<NoticePtr>> Take(std::size_t max_bytes,
                                              const SubscriberBudget& budget);

  // The sum of NoticeBytes().
  std::size_t bytes() const { return bytes_; }
  bool closed() const { return !cause_.ok(); }

 private:
  void Shrink();

  const std::function<void()> on_ready_;
  std::deque<NoticePtr> notices_;
  Charge blocks_;  // Those of `notices_`, beyond the first.
  std::size_t bytes_ = 0;
  absl::Status cause_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_
