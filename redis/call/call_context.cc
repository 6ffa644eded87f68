#include "redis/call/call_context.h"

#include <utility>

namespace cistern {

void CallContext::Cancel() {
  std::unique_lock lock(mutex_);
  cancelled_ = true;
  auto hook = std::exchange(hook_, nullptr);
  lock.unlock();
  if (hook) hook();
}

void CallContext::OnCancel(absl::AnyInvocable<void()> hook) {
  std::unique_lock lock(mutex_);
  if (!cancelled_) {
    std::swap(hook_, hook);  // The old hook is destroyed after the lock is released.
    return;
  }
  lock.unlock();
  if (hook) hook();
}

}  // namespace cistern
