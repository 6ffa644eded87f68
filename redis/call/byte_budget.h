#ifndef CISTERN_REDIS_CALL_BYTE_BUDGET_H_
#define CISTERN_REDIS_CALL_BYTE_BUDGET_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace cistern {

// Counts the bytes that calls hold, against a limit of its own and its parent's. Lock-free.
class ByteBudget {
 public:
  explicit ByteBudget(std::size_t limit, std::shared_ptr<ByteBudget> parent = nullptr)
      : parent_(std::move(parent)), limit_(limit) {}

  void SetLimit(std::size_t limit) { limit_ = limit; }
  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_; }
  bool HasRoom() const { return used_ < limit_ && (!parent_ || parent_->HasRoom()); }
  // The bytes that could be taken now without passing a limit.
  std::size_t Room() const {
    const std::size_t limit = limit_;
    const std::size_t own = limit - std::min(limit, used());
    return parent_ ? std::min(own, parent_->Room()) : own;
  }

 private:
  friend class Reservation;

  // Always counts the bytes. False if that passed a limit.
  bool Take(std::size_t bytes) {
    const bool fits = used_.fetch_add(bytes) + bytes <= limit_;
    return (!parent_ || parent_->Take(bytes)) && fits;
  }
  void Give(std::size_t bytes) {
    used_ -= bytes;
    if (parent_) parent_->Give(bytes);
  }

  const std::shared_ptr<ByteBudget> parent_;
  std::atomic<std::size_t> limit_;
  std::atomic<std::size_t> used_ = 0;
};

// One call's share of a budget, given back on destruction. Thread-safe once bound.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { Shrink(bytes_); }

  // REQUIRES: nothing is held. Until this is called, nothing is counted and everything fits.
  void Bind(std::shared_ptr<ByteBudget> budget) { budget_ = std::move(budget); }

  // For bytes that are in memory already, and so cannot be refused. False if they passed a limit.
  bool Grow(std::size_t bytes) {
    if (!budget_) return true;
    bytes_ += bytes;
    return budget_->Take(bytes);
  }
  [[nodiscard]] bool TryGrow(std::size_t bytes) {
    if (Grow(bytes)) return true;
    Shrink(bytes);
    return false;
  }
  void Shrink(std::size_t bytes) {
    if (!budget_) return;
    bytes_ -= bytes;
    budget_->Give(bytes);
  }

 private:
  std::shared_ptr<ByteBudget> budget_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace cistern

#endif  // CISTERN_REDIS_CALL_BYTE_BUDGET_H_
