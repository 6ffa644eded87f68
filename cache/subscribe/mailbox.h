#ifndef CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_
#define CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "base/ledger.h"
#include "cistern/v1/cache.pb.h"

namespace cistern::cache {

// One response, shared by all the subscribers that get it.
struct Notice {
  v1::SubscribeResponse response;
  std::size_t bytes = 0;  // What it takes to keep.
  Charge charge;
};
using NoticePtr = std::shared_ptr<const Notice>;

// The responses that wait for one subscriber. Not thread-safe.
class Mailbox {
 public:
  // `on_ready` runs when Take() has something new to give, and must not call back.
  explicit Mailbox(std::function<void()> on_ready) : on_ready_(std::move(on_ready)) {}

  // These do nothing once it is closed. Two gaps in a row are one.
  void Put(NoticePtr notice);
  void PutSubscribed();
  void PutGap();
  // Drops what waits. The first cause stands.
  void Close(absl::Status cause);

  // The oldest responses, up to the first that passes `max_bytes`; or why it was closed.
  absl::StatusOr<std::vector<NoticePtr>> Take(std::size_t max_bytes);

  std::size_t bytes() const { return bytes_; }
  bool closed() const { return !cause_.ok(); }

 private:
  const std::function<void()> on_ready_;
  std::deque<NoticePtr> notices_;
  std::size_t bytes_ = 0;
  absl::Status cause_;
};

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_SUBSCRIBE_MAILBOX_H_
