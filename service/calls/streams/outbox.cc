#include "service/calls/streams/outbox.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace cistern::service {
namespace {

constexpr std::size_t kMostOutboxBytes = std::size_t{4} << 20;
// Notices are not charged, so they are covered by what a stream pays for being open.
constexpr std::size_t kMostNoticeBytes = 4096;
constexpr std::size_t kBytesPerNotice = 256;  // Beside its text.

}  // namespace

void Outbox::Add(cache::Answers answers) {
  const auto charge = std::make_shared<const Charge>(std::move(answers.charge));
  const MutexLock lock(mutex_);
  for (cache::MultiplexResults::Part& part : answers.parts) {
    bytes_ += part.size;
    entries_.push_back({std::move(part), charge});
  }
}

void Outbox::AddNotice(cache::MultiplexResults::Part notice) {
  const MutexLock lock(mutex_);
  bytes_ += notice.size;
  notice_bytes_ += notice.size + kBytesPerNotice;
  entries_.push_back({std::move(notice), nullptr});
}

void Outbox::Flush() {
  if (!SendNext()) stream_.WakeAfter(Duration::zero());
}

void Outbox::OnSent() {
  MutexLock lock(mutex_);
  sending_ = false;
  lock.Unlock();
  SendNext();
}

bool Outbox::SendNext() {
  MutexLock lock(mutex_);
  if (sending_ || entries_.empty()) return sending_;
  sending_ = true;
  rpc::Pieces response;
  const auto charges = std::make_shared<std::vector<std::shared_ptr<const Charge>>>();
  std::size_t size = 0;
  // A notice goes alone: two that were joined would count as one.
  for (bool more = true; more;) {
    Entry& entry = entries_.front();
    const bool is_notice = entry.charge == nullptr;
    if (is_notice) notice_bytes_ -= entry.part.size + kBytesPerNotice;
    size += entry.part.size;
    std::ranges::move(entry.part.pieces, std::back_inserter(response));
    charges->push_back(std::move(entry.charge));
    entries_.pop_front();
    more = !is_notice && !entries_.empty() && entries_.front().charge != nullptr &&
           size + entries_.front().part.size <= usual_size_;
  }
  bytes_ -= size;
  // Under the lock, so that empty() is not true before the stream has the response.
  stream_.Queue(std::move(response), charges);
  lock.Unlock();
  stream_.Flush();
  return true;
}

bool Outbox::empty() const {
  const MutexLock lock(mutex_);
  return entries_.empty();
}

bool Outbox::backed_up() const {
  const MutexLock lock(mutex_);
  return bytes_ >= kMostOutboxBytes || notice_bytes_ >= kMostNoticeBytes;
}

}  // namespace cistern::service
