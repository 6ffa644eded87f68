#ifndef CISTERN_REDIS_IO_WORKERS_H_
#define CISTERN_REDIS_IO_WORKERS_H_

#include <cstddef>
#include <memory>
#include <string>

#include "redis/io/loop.h"

namespace cistern::redis {

// Threads for what is too slow for a loop, such as reading a file. Thread-safe.
class Workers {
 public:
  static constexpr std::size_t kThreads = 4;
  static constexpr std::size_t kMaxTasksPerSubject = 4096;  // With the one that is running.

  Workers();
  ~Workers();

  // Tasks on one subject, such as a file's path, run one at a time and in order, so a file that
  // hangs holds only one of the threads. False, and `task` is dropped, if the
  // subject has kMaxTasksPerSubject already.
  [[nodiscard]] bool Post(const std::string& subject, Task task);

  // Waits for the tasks that are running. The others never run.
  void Stop();

 private:
  class Queues;
  const std::unique_ptr<Queues> queues_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_WORKERS_H_
