#include "pool/core/loan.h"

#include <atomic>

#include "pool/core/core.h"
#include "pool/core/state.h"

namespace cistern::pool::core {

ObjectId Loan::id() const { return entry_->stats.id; }

const std::shared_ptr<void>& Loan::object() const { return entry_->object; }

bool Loan::suspended() const { return entry_->partition->suspended; }

void Loan::Reset() {
  if (const auto entry = std::move(entry_)) entry->core->Return(*entry);
}

void Loan::Invalidate() {
  if (const auto entry = std::move(entry_)) {
    entry->core->Invalidate(entry->stats.id, DestroyReason::kInvalidated);
  }
}

void Loan::MarkUsed() const { entry_->core->MarkUsed(*entry_); }

void Loan::SetBusy(bool busy) const {
  // In this order, so that whoever sees that it is no longer busy also sees the use.
  MarkUsed();
  entry_->busy.store(busy, std::memory_order_release);
}

}  // namespace cistern::pool::core
