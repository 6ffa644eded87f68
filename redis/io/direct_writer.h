#ifndef CISTERN_REDIS_IO_DIRECT_WRITER_H_
#define CISTERN_REDIS_IO_DIRECT_WRITER_H_

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "pool/clock.h"
#include "pool/mutex.h"
#include "redis/io/exchange.h"

namespace cistern::redis {

// Redis and load balancers close a connection that is idle for a second or more. After this long,
// only the loop writes to a connection, and first checks that it is still open.
inline constexpr Duration kLongIdle = std::chrono::milliseconds(500);

// Writes what `socket` takes without waiting, and returns how many bytes that was: 0 on an error.
std::size_t WriteAtOnce(int socket, std::string_view bytes);

// Lets any thread write one small exchange to an idle connection's socket, so that the connection's
// loop sleeps until the reply comes.
//
// The writer leaves the exchange here before it writes, since the reply may reach the loop before
// the system call returns. The loop takes the exchange over before it does anything else, and
// neither writes to the socket nor closes it until the writer has finished. Neither side blocks
// while the other is in a system call.
class DirectWriter {
 public:
  // A copy, since the batch may be gone as soon as its reply has come.
  struct Bytes {
    std::array<char, 4096> data;
    std::size_t size = 0;
  };
  struct Written {
    Exchange exchange;
    TimePoint at;
  };

  // On the loop.

  // Allows one write, within `kLongIdle` of `idle_since`. `next_check` is when the loop will look
  // for silence even if nothing wakes it.
  void Allow(TimePoint idle_since, TimePoint next_check);
  // Ends the permission, and gives the exchange that used it, if any.
  std::optional<Written> TakeOver();
  // Whether the socket is the loop's alone. If so, adds to `unwritten` what the socket did not take
  // from the writer; if not, Finish() will ask to resume. REQUIRES: TakeOver() since Allow().
  bool ReclaimSocket(std::string& unwritten);

  // On any thread.

  // If true, has taken `exchange`, marked it as sent and put its commands in `bytes`. False without
  // permission, if it is too large, or if the loop would notice silence only after `timeout`.
  bool Begin(Exchange& exchange, TimePoint now, Duration timeout, Bytes& bytes);
  // After Begin(). True if the caller must have the loop resume its work on the socket.
  bool Finish(int socket, const Bytes& bytes);

 private:
  bool socket_shared_ = false;  // Belongs to the loop, which takes no lock while it is false.

  Mutex mutex_;
  std::optional<TimePoint> next_check_ ABSL_GUARDED_BY(mutex_);  // Set while a write is allowed.
  TimePoint idle_since_ ABSL_GUARDED_BY(mutex_);
  std::optional<Written> written_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool loop_waits_ ABSL_GUARDED_BY(mutex_) = false;
  std::string unwritten_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_DIRECT_WRITER_H_
