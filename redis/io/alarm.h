#ifndef CISTERN_REDIS_IO_ALARM_H_
#define CISTERN_REDIS_IO_ALARM_H_

#include <memory>

#include "pool/clock.h"
#include "redis/io/loop.h"

namespace cistern::redis {

// A timer that can be set again or cancelled. Used only on its loop.
class Alarm {
 public:
  explicit Alarm(Loop& loop);
  ~Alarm();

  // Replaces any earlier task.
  void Set(TimePoint when, Task task);
  void Cancel();
  // kNever if it is not set, or has rung.
  TimePoint when() const;

 private:
  struct State;
  const std::shared_ptr<State> state_;
};

}  // namespace cistern::redis

#endif  // CISTERN_REDIS_IO_ALARM_H_
