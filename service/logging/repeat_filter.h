#ifndef CISTERN_SERVICE_LOGGING_REPEAT_FILTER_H_
#define CISTERN_SERVICE_LOGGING_REPEAT_FILTER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include "service/logging/log_line.h"
#include "spdlog/common.h"

namespace cistern::service {

// Passes records on, but counts the repeats of a warning or an error instead. Not thread-safe.
class RepeatFilter {
 public:
  // How often a count is written. A message that is quiet for a whole period is forgotten.
  static constexpr std::chrono::seconds kPeriod{10};
  // While this many messages are remembered, others pass uncounted.
  static constexpr std::size_t kMaxMessages = 1024;

  explicit RepeatFilter(std::function<void(const LogRecord&)> write) : write_(std::move(write)) {}

  void Add(const LogRecord& record);
  void Flush(spdlog::log_clock::time_point now, Repeats which);

 private:
  struct Tally {
    spdlog::log_clock::time_point since;
    std::int64_t held_back = 0;
  };

  std::function<void(const LogRecord&)> write_;
  std::map<std::pair<spdlog::level::level_enum, std::string>, Tally> tallies_;
};

}  // namespace cistern::service

#endif  // CISTERN_SERVICE_LOGGING_REPEAT_FILTER_H_
