#ifndef CISTERN_BASE_PUBLISHED_H_
#define CISTERN_BASE_PUBLISHED_H_

#include <memory>

#include "base/per_thread.h"
#include "pool/mutex.h"

namespace cistern {

// The current version of an immutable value. Each thread has its own lock and its own reference
// count, so a reader writes to nothing that other threads use. One writer at a time.
template <typename T>
class Published {
 public:
  Published() = default;
  explicit Published(const std::shared_ptr<const T>& value) { Set(value); }

  // A weak pointer made from the result expires with this thread's copies, not with the value.
  std::shared_ptr<const T> Get() const {
    const Copy& copy = copies_.mine();
    const MutexLock lock(copy.mutex);
    if (!copy.has_own_count) copy.value = WithOwnCount(std::move(copy.value));
    copy.has_own_count = true;
    return copy.value;
  }

  void Set(const std::shared_ptr<const T>& value) {
    copies_.ForEach([&](Copy& copy) {
      std::shared_ptr<const T> old = value;  // Destroyed after the lock is released.
      const MutexLock lock(copy.mutex);
      copy.value.swap(old);
      copy.has_own_count = false;
    });
  }

 private:
  struct Copy {
    mutable Mutex mutex;
    mutable std::shared_ptr<const T> value ABSL_GUARDED_BY(mutex);
    mutable bool has_own_count ABSL_GUARDED_BY(mutex) = false;
  };
  PerThread<Copy> copies_;
};

}  // namespace cistern

#endif  // CISTERN_BASE_PUBLISHED_H_
