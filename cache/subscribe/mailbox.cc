#include "cache/subscribe/mailbox.h"

namespace cistern::cache {

void Mailbox::Put(NoticePtr notice) {
  if (closed()) return;
  bytes_ += notice->bytes;
  notices_.push_back(std::move(notice));
  if (notices_.size() == 1) on_ready_();
}

void Mailbox::PutSubscribed() {
  auto notice = std::make_shared<Notice>();
  notice->response.set_subscribed(true);
  Put(std::move(notice));
}

void Mailbox::PutGap() {
  if (!notices_.empty() && notices_.back()->response.gap()) return;
  auto notice = std::make_shared<Notice>();
  notice->response.set_gap(true);
  Put(std::move(notice));
}

void Mailbox::Close(absl::Status cause) {
  if (closed()) return;
  cause_ = std::move(cause);
  notices_.clear();
  bytes_ = 0;
  on_ready_();
}

absl::StatusOr<std::vector<NoticePtr>> Mailbox::Take(std::size_t max_bytes) {
  if (closed()) return cause_;
  std::vector<NoticePtr> taken;
  const std::size_t before = bytes_;
  while (!notices_.empty() && before - bytes_ < max_bytes) {
    bytes_ -= notices_.front()->bytes;
    taken.push_back(std::move(notices_.front()));
    notices_.pop_front();
  }
  return taken;
}

}  // namespace cistern::cache
