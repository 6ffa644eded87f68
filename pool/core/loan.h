#ifndef CISTERN_POOL_CORE_LOAN_H_
#define CISTERN_POOL_CORE_LOAN_H_

#include <memory>
#include <utility>

#include "pool/factory.h"

namespace cistern::pool::core {

struct Entry;

// A Lease without its type. lease.h has the contract.
class Loan {
 public:
  Loan() = default;
  explicit Loan(std::shared_ptr<Entry> entry) : entry_(std::move(entry)) {}
  Loan(Loan&&) noexcept = default;
  Loan& operator=(Loan&& other) noexcept {
    // The old object goes back last, because returning it may run a callback that uses *this.
    const Loan old(std::exchange(entry_, std::move(other.entry_)));
    return *this;
  }
  ~Loan() {
    if (entry_ != nullptr) Reset();
  }

  explicit operator bool() const { return entry_ != nullptr; }
  ObjectId id() const;
  const std::shared_ptr<void>& object() const;
  bool suspended() const;

  void Reset();
  void Invalidate();
  void MarkUsed() const;
  void SetBusy(bool busy) const;

 private:
  std::shared_ptr<Entry> entry_;
};

}  // namespace cistern::pool::core

#endif  // CISTERN_POOL_CORE_LOAN_H_
