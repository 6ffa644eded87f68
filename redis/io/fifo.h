#ifndef CISTERN_REDIS_IO_FIFO_H_
#define CISTERN_REDIS_IO_FIFO_H_

#include <cstddef>
#include <utility>
#include <vector>

namespace cistern::redis {

// A queue that allocates nothing in steady use, where std::deque allocates for every few items. It
// frees the memory of a long backlog once it is empty. Not thread-safe; any change moves the items.
template <typename T>
class Fifo {
 public:
  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size() - popped_; }
  T& operator[](std::size_t position) { return items_[popped_ + position]; }
  const T& operator[](std::size_t position) const { return items_[popped_ + position]; }

  void Push(T item) {
    if (items_.size() == items_.capacity() && popped_ >= size()) {
      items_.erase(items_.begin(), items_.begin() + std::exchange(popped_, 0));
    }
    items_.push_back(std::move(item));
  }

  // REQUIRES: !empty().
  T Pop() {
    T item = std::move(items_[popped_++]);
    if (popped_ < items_.size()) return item;
    popped_ = 0;
    items_.clear();
    if (items_.capacity() > kMostKeptItems) items_.shrink_to_fit();
    return item;
  }

 private:
  static constexpr std::size_t kMostKeptItems = 128;

  std::vector<T> items_;
  std::size_t popped_ = 0;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_FIFO_H_
