#ifndef CISTERN_POOL_MUTEX_H_
#define CISTERN_POOL_MUTEX_H_

#include <mutex>

#include "absl/base/thread_annotations.h"

namespace cistern {

// A std::mutex that Clang's thread-safety analysis understands. Not absl::Mutex: a system's build
// of Abseil is hidden from ThreadSanitizer, and may check every lock under one global lock.
class ABSL_LOCKABLE Mutex {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex_.lock(); }
  [[nodiscard]] bool TryLock() ABSL_EXCLUSIVE_TRYLOCK_FUNCTION(true) { return mutex_.try_lock(); }
  void Unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }
  // Tells the analysis what it cannot see, as in a lambda that runs under the lock.
  void AssumeHeld() const ABSL_ASSERT_EXCLUSIVE_LOCK() {}

 private:
  std::mutex mutex_;
};

// Holds a mutex until Unlock() or the end of the scope.
class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : held_(&mutex) {
    mutex.Lock();
  }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {
    if (held_ != nullptr) held_->Unlock();
  }

  // At most once.
  void Unlock() ABSL_UNLOCK_FUNCTION() {
    held_->Unlock();
    held_ = nullptr;
  }

 private:
  Mutex* held_;
};

}  // namespace cistern

#endif  // CISTERN_POOL_MUTEX_H_
