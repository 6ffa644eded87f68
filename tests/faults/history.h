#ifndef CISTERN_TESTS_FAULTS_HISTORY_H_
#define CISTERN_TESTS_FAULTS_HISTORY_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace cistern::test {

using Instant = std::chrono::steady_clock::time_point;

// One operation, as its caller saw it. Each key is used in one way: as a register (kSet and kGet),
// a counter (kIncrement), a log (kAppend), or only to be deleted.
struct Event {
  enum class Kind { kGet, kSet, kIncrement, kAppend, kDelete };
  enum class Fate {
    kDone,
    kRefused,  // Cistern said that it did not run.
    kUnknown,  // Cistern said that it may have applied, or the caller gave up first.
    kOverdue,  // No answer came, though the deadline left time for one.
  };

  Kind kind = Kind::kGet;
  std::string key;
  std::string tag;          // What was written, which is unique; or read, and empty for a miss.
  std::int64_t number = 0;  // The reply to kIncrement or kAppend.
  Fate fate = Fate::kDone;
  std::string error;
  int caller = 0;
  Instant start;
  Instant end;
};

// A time in which Redis itself may lose acknowledged writes to some keys.
struct Failover {
  Instant start;
  Instant end;
  std::set<std::string> keys;
};

struct History {
  struct Counter {
    std::int64_t first = 0;  // Far from that of any other.
    std::int64_t last = 0;
  };

  std::vector<Event> events;  // Each caller's are in the order that it sent them.
  std::vector<Failover> failovers;
  // As Redis has them at the end.
  std::map<std::string, Counter> counters;
  std::map<std::string, std::vector<std::string>> logs;
};

// Describes each way in which `history` breaks a promise of docs/guarantees.md.
std::vector<std::string> FindViolations(const History& history);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_FAULTS_HISTORY_H_
