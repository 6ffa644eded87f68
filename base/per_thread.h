#ifndef CISTERN_BASE_PER_THREAD_H_
#define CISTERN_BASE_PER_THREAD_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace cistern {

// How many copies a PerThread has. Further threads share them.
inline constexpr std::size_t kThreadSlots = 32;

// Which copy the calling thread uses, for its whole life.
inline std::size_t ThreadSlot() {
  static std::atomic<std::size_t> next = 0;
  thread_local const std::size_t slot = next++ % kThreadSlots;
  return slot;
}

// A copy of T for each thread, each on cache lines of its own, so that what every call writes is
// not passed between cores. T must be thread-safe: threads may share a copy, and readers visit all.
template <typename T>
class PerThread {
 public:
  T& mine() { return slots_[ThreadSlot()].value; }
  const T& mine() const { return slots_[ThreadSlot()].value; }

  template <typename Visit>
  void ForEach(Visit visit) {
    for (Slot& slot : slots_) visit(slot.value);
  }
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const Slot& slot : slots_) visit(slot.value);
  }

 private:
  struct alignas(64) Slot {
    T value{};
  };
  std::array<Slot, kThreadSlots> slots_;
};

// As PerThread, for a large T: a thread's copy is made at its first use.
template <typename T>
class LazyPerThread {
 public:
  LazyPerThread() = default;
  LazyPerThread(const LazyPerThread&) = delete;
  LazyPerThread& operator=(const LazyPerThread&) = delete;
  ~LazyPerThread() {
    for (std::atomic<Slot*>& slot : slots_) delete slot.load();
  }

  T& mine() {
    std::atomic<Slot*>& slot = slots_[ThreadSlot()];
    Slot* present = slot.load(std::memory_order_acquire);
    if (present != nullptr) return present->value;
    auto made = std::make_unique<Slot>();
    return slot.compare_exchange_strong(present, made.get()) ? made.release()->value
                                                             : present->value;
  }

  // Visits the copies that have been made.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const std::atomic<Slot*>& slot : slots_) {
      if (const Slot* present = slot.load(std::memory_order_acquire)) visit(present->value);
    }
  }

 private:
  struct alignas(64) Slot {
    T value{};
  };
  std::array<std::atomic<Slot*>, kThreadSlots> slots_{};
};

// A number that many threads change and few read. Lock-free. A read during changes may miss some.
class SpreadCounter {
 public:
  void Add(std::int64_t amount) { parts_.mine().fetch_add(amount, std::memory_order_relaxed); }

  std::int64_t Sum() const {
    std::int64_t sum = 0;
    parts_.ForEach([&](const auto& part) { sum += part.load(std::memory_order_relaxed); });
    return sum;
  }

 private:
  PerThread<std::atomic<std::int64_t>> parts_;
};

// Another owner of `value`, whose copies are counted apart from those of `value` itself.
template <typename T>
std::shared_ptr<T> WithOwnCount(std::shared_ptr<T> value) {
  struct alignas(64) Owner {
    std::shared_ptr<T> value;
  };
  T* const pointer = value.get();
  if (pointer == nullptr) return nullptr;
  return {std::make_shared<Owner>(Owner{std::move(value)}), pointer};
}

}  // namespace cistern

#endif  // CISTERN_BASE_PER_THREAD_H_
