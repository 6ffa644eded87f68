#ifndef CISTERN_REDIS_IO_READ_BUFFER_H_
#define CISTERN_REDIS_IO_READ_BUFFER_H_

#include <array>
#include <cstddef>
#include <memory>
#include <span>

namespace cistern::redis {

// What a connection reads into: large while much is arriving, and small again before it is idle.
class ReadBuffer {
 public:
  std::span<char> space() { return large_ ? std::span<char>(*large_) : std::span<char>(small_); }

  // Between reads. `size` is that of the last one.
  void Adapt(std::size_t size, bool expects_more) {
    if (!expects_more) {
      large_.reset();
    } else if (!large_ && size == small_.size()) {
      large_ = std::make_unique_for_overwrite<Large>();
    }
  }

 private:
  // Bounds how long one read and its parsing hold the loop.
  using Large = std::array<char, std::size_t{256} << 10>;

  std::array<char, std::size_t{16} << 10> small_;
  std::unique_ptr<Large> large_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_READ_BUFFER_H_
