#include "base/ledger.h"

#include <algorithm>

namespace cistern {
namespace {

// What a thread draws ahead of need. It returns what it has beyond twice this.
constexpr std::size_t kCreditBytes = std::size_t{256} << 10;

std::size_t Less(std::size_t amount, std::size_t taken) { return amount - std::min(amount, taken); }

}  // namespace

Charge& Charge::operator=(Charge&& other) noexcept {
  if (this == &other) return *this;
  Reset();
  Absorb(std::move(other));
  return *this;
}

void Charge::Absorb(Charge other) {
  if (other.bytes_ == 0) return;
  account_ = other.account_;
  bytes_ += std::exchange(other.bytes_, 0);
}

void Charge::ShrinkTo(std::size_t bytes) {
  if (bytes < bytes_) account_->Give(std::exchange(bytes_, bytes) - bytes);
}

Account& Account::Part(const std::string& name) {
  const MutexLock lock(mutex_);
  std::unique_ptr<Account>& part = parts_[name];
  if (part == nullptr) {
    part = std::make_unique<Account>();
    part->parent_ = this;
  }
  return *part;
}

std::optional<Charge> Account::TryCharge(std::size_t bytes) {
  if (bytes > 0 && !Take(bytes)) return std::nullopt;
  return Charge(*this, bytes);
}

std::optional<Charge> Account::TryCharge(std::size_t bytes, std::size_t overdraft) {
  std::optional<Charge> charge = TryCharge(bytes);
  if (charge || overdraft == 0) return charge;
  if (Balance() < static_cast<std::ptrdiff_t>(bytes) - static_cast<std::ptrdiff_t>(overdraft))
    return std::nullopt;
  return ChargeAnyway(bytes);
}

Charge Account::ChargeAnyway(std::size_t bytes) {
  if (bytes > 0 && !Take(bytes)) {
    for (Account* account = this; account != nullptr; account = account->parent_) {
      account->drawn_ += bytes;
    }
  }
  return {*this, bytes};
}

std::size_t Account::used() const {
  std::size_t credit = 0;
  credit_.ForEach([&](const auto& part) { credit += part; });
  return Less(drawn_, credit);
}

std::size_t Account::Room() const { return std::max<std::ptrdiff_t>(Balance(), 0); }

std::ptrdiff_t Account::Balance() const {
  const auto held = static_cast<std::ptrdiff_t>(used());
  const std::ptrdiff_t own = static_cast<std::ptrdiff_t>(std::min(limit(), kNoLimit)) - held;
  if (parent_ == nullptr) return own;
  const std::ptrdiff_t above = parent_->Balance();
  return std::min({own, above, leaves_room_ ? (above - held) / 2 : above});
}

bool Account::Take(std::size_t bytes) {
  if (!TakeOwn(bytes)) return false;
  if (parent_ == nullptr || parent_->Take(bytes)) return true;
  GiveOwn(bytes);
  return false;
}

bool Account::TakeOwn(std::size_t bytes) {
  std::atomic<std::size_t>& credit = credit_.mine();
  // A lowered limit, or a charge that could not be refused, makes all credit void.
  if (Allows(drawn_.load(std::memory_order_relaxed), 0)) {
    for (std::size_t have = credit.load(std::memory_order_relaxed); have >= bytes;) {
      if (credit.compare_exchange_weak(have, have - bytes, std::memory_order_relaxed)) return true;
    }
  }
  if (Draw(bytes + kCreditBytes)) {
    credit += kCreditBytes;
    return true;
  }
  RecallCredit();
  if (leaves_room_) parent_->RecallCredit();
  return Draw(bytes);
}

bool Account::Draw(std::size_t bytes) {
  for (std::size_t drawn = drawn_; Allows(drawn, bytes);) {
    if (drawn_.compare_exchange_weak(drawn, drawn + bytes)) return true;
  }
  return false;
}

bool Account::Allows(std::size_t drawn, std::size_t more) const {
  if (drawn + more > limit_) return false;
  return !leaves_room_ || drawn + more <= Less(parent_->limit_, parent_->drawn_ + more);
}

void Account::RecallCredit() {
  credit_.ForEach([this](std::atomic<std::size_t>& credit) {
    if (credit > 0) drawn_ -= credit.exchange(0);
  });
}

void Account::Give(std::size_t bytes) {
  for (Account* account = this; account != nullptr; account = account->parent_) {
    account->GiveOwn(bytes);
  }
}

void Account::GiveOwn(std::size_t bytes) {
  std::atomic<std::size_t>& credit = credit_.mine();
  if (credit.load(std::memory_order_relaxed) + bytes > 2 * kCreditBytes) {
    drawn_ -= bytes;
  } else {
    credit.fetch_add(bytes, std::memory_order_relaxed);
  }
}

}  // namespace cistern
