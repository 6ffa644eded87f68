#ifndef CISTERN_POOL_LEASE_H_
#define CISTERN_POOL_LEASE_H_

#include <memory>
#include <utility>

#include "pool/core/loan.h"
#include "pool/factory.h"

namespace cistern::pool {

// A borrowed object, which goes back to its pool when the lease is reset, overwritten or destroyed.
// That may run factory steps and another borrower's callback inline, so hold no lock that they
// take.
//
// A lease keeps its object's memory alive even if the pool revokes the object, closes or is
// destroyed; ending the lease then does nothing. It may move between threads.
template <typename Object>
class Lease {
 public:
  Lease() = default;
  explicit Lease(core::Loan loan) : loan_(std::move(loan)) {}

  explicit operator bool() const { return static_cast<bool>(loan_); }

  // Returns the object, if any, and leaves the lease empty.
  void Reset() { loan_.Reset(); }
  // Has the object, if any, destroyed in place of returning it.
  void Invalidate() && { loan_.Invalidate(); }

  // The rest REQUIRE a lease that is not empty, and take no lock.

  Object* operator->() const { return static_cast<Object*>(loan_.object().get()); }
  Object& operator*() const { return *operator->(); }
  std::shared_ptr<Object> shared() const {
    return std::static_pointer_cast<Object>(loan_.object());
  }
  ObjectId id() const { return loan_.id(); }
  // Whether its key is suspended now, so that a holder who serves others should take no more work.
  bool suspended() const { return loan_.suspended(); }

  // Restarts remove_abandoned_timeout.
  void MarkUsed() const { loan_.MarkUsed(); }
  // A busy lease, such as one in a blocking command, is never abandoned. Also counts as a use.
  void SetBusy(bool busy) const { loan_.SetBusy(busy); }

 private:
  core::Loan loan_;
};

}  // namespace cistern::pool

#endif  // CISTERN_POOL_LEASE_H_
