#include "cache/subscribe/mailbox.h"

#include <optional>

#include "cistern/v1/cache.pb.h"

namespace cistern::cache {
namespace {

// How a deque grows.
constexpr std::size_t kNoticesPerBlock = 32;
constexpr std::size_t kBytesPerMailboxBlock = (kNoticesPerBlock + 1) * sizeof(NoticePtr);

std::size_t BytesOfFurtherBlocks(std::size_t notices) {
  return notices == 0 ? 0 : (notices - 1) / kNoticesPerBlock * kBytesPerMailboxBlock;
}

NoticePtr NoticeWith(void (v1::SubscribeResponse::*set_flag)(bool)) {
  v1::SubscribeResponse response;
  (response.*set_flag)(true);
  return std::make_shared<const std::string>(response.SerializeAsString());
}

// Notices that gRPC is given together, and the charge for that.
struct NoticeDelivery {
  std::vector<NoticePtr> notices;
  Charge charge;
};

}  // namespace

std::size_t Mailbox::GrowthBytes() const {
  const std::size_t needed = BytesOfFurtherBlocks(notices_.size() + 1);
  return needed > blocks_.bytes() ? needed - blocks_.bytes() : 0;
}

void Mailbox::Put(NoticePtr notice, Charge growth) {
  if (closed()) return;
  blocks_.Absorb(std::move(growth));
  bytes_ += NoticeBytes(notice->size());
  notices_.push_back(std::move(notice));
  if (notices_.size() == 1) on_ready_();
}

void Mailbox::PutSubscribed() {
  static const NoticePtr subscribed = NoticeWith(&v1::SubscribeResponse::set_subscribed);
  Put(subscribed, {});
}

void Mailbox::PutGap() {
  static const NoticePtr gap = NoticeWith(&v1::SubscribeResponse::set_gap);
  if (notices_.empty() || notices_.back() != gap) Put(gap, {});
}

void Mailbox::Close(absl::Status cause) {
  if (closed()) return;
  cause_ = std::move(cause);
  notices_.clear();
  bytes_ = 0;
  Shrink();
  on_ready_();
}

absl::StatusOr<std::vector<NoticePtr>> Mailbox::Take(std::size_t max_bytes,
                                                     const SubscriberBudget& budget) {
  if (closed()) return cause_;
  std::size_t count = 0;
  for (std::size_t bytes = 0; count < notices_.size() && bytes < max_bytes; ++count) {
    bytes += NoticeBytes(notices_[count]->size());
  }
  std::optional<Charge> charge = budget.TryChargeDelivery(count);
  std::vector<NoticePtr> taken(charge ? count : 1);
  for (NoticePtr& notice : taken) {
    notice = std::move(notices_.front());
    notices_.pop_front();
    bytes_ -= NoticeBytes(notice->size());
  }
  Shrink();
  if (taken.size() <= 1) return taken;

  // The charge lasts until gRPC has let go of them all.
  const auto delivery = std::make_shared<NoticeDelivery>(NoticeDelivery{taken, *std::move(charge)});
  for (NoticePtr& notice : taken) notice = NoticePtr(delivery, notice.get());
  return taken;
}

void Mailbox::Shrink() {
  if (blocks_.bytes() == 0) return;
  blocks_.ShrinkTo(BytesOfFurtherBlocks(notices_.size()));
  // A deque never gives back its table of blocks.
  if (blocks_.bytes() == 0) notices_ = std::deque(notices_.begin(), notices_.end());
}

}  // namespace cistern::cache
