#ifndef CISTERN_REDIS_CALL_PUBLISHED_H_
#define CISTERN_REDIS_CALL_PUBLISHED_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

namespace cistern {

// A small number that stays with the calling thread, for spreading threads over shards.
inline std::size_t ThreadNumber() {
  static std::atomic<std::size_t> next = 0;
  thread_local const std::size_t number = next++;
  return number;
}

// The current version of an immutable value. Each thread reads a copy of the pointer under a lock
// that it seldom shares, so that no call takes a process-wide lock. One writer at a time.
template <typename T>
class Published {
 public:
  Published() = default;
  explicit Published(const std::shared_ptr<const T>& value) { Set(value); }

  std::shared_ptr<const T> Get() const {
    const Copy& copy = copies_[ThreadNumber() % copies_.size()];
    const std::lock_guard lock(copy.mutex);
    return copy.value;
  }

  void Set(const std::shared_ptr<const T>& value) {
    for (Copy& copy : copies_) {
      std::shared_ptr<const T> old = value;
      const std::lock_guard lock(copy.mutex);
      copy.value.swap(old);
    }
  }

 private:
  struct alignas(64) Copy {
    mutable std::mutex mutex;
    std::shared_ptr<const T> value;
  };
  std::array<Copy, 16> copies_;
};

}  // namespace cistern

#endif  // CISTERN_REDIS_CALL_PUBLISHED_H_
