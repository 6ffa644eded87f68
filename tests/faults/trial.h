#ifndef CISTERN_TESTS_FAULTS_TRIAL_H_
#define CISTERN_TESTS_FAULTS_TRIAL_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "tests/faults/caller.h"
#include "tests/faults/history.h"
#include "tests/support/redis_server.h"
#include "tests/support/service/cistern_process.h"

namespace cistern::test {

// Cache keys short enough for a frozen node to be noticed.
inline constexpr char kShortTimeouts[] = "connect_timeout: 1s\ncommand_timeout: 1s\n";

// The variable CISTERN_FAULT_SEED, or 1. It fixes the calls and the faults, though not their
// timing.
unsigned FaultSeed();

// The Redis servers of a trial.
struct Servers {
  std::vector<RedisServer*> nodes;
  std::function<RedisServer&(const std::string& key)> primary_of;
};

// A Cistern with many callers, which run from construction until Finish().
class Trial {
 public:
  using Faults = std::map<std::string, std::function<void()>>;

  Trial(const std::string& url, const std::string& cache_keys, Servers servers, Habits habits);
  ~Trial() { StopCallers(); }

  // Returns once the callers have made some more calls.
  void LetRun() const;
  // Makes each fault in turn, in an order drawn from the seed.
  void Inflict(const Faults& faults);
  // Cuts Cistern's connections to every node.
  void CutConnections() const;
  // Freezes `node` until Cistern has given up on a connection to it.
  void Stall(RedisServer& node) const;
  // Runs `failover`, and allows for the loss of writes that `primary` had not passed on by then.
  void AllowLossDuring(RedisServer& primary, RedisServer& replica,
                       const std::function<void()>& failover);
  // Waits for `promoted`, and expects a write to `key` to reach `heir` within a second of it.
  // Under a sanitizer, where that would time the sanitizer, it has `kPatience`.
  void ExpectPromptRecovery(RedisServer& heir, const std::string& key,
                            const std::function<bool()>& promoted) const;

  // Stops the callers, and expects Cistern to come to rest with as many connections as Redis sees.
  const History& Finish();
  // Finish(), expecting no violation.
  void FinishAndCheck();
  // The errors that ended operations, with their counts; but not those of `excused` operations.
  std::map<std::string, int> Failures(const std::function<bool(const Event&)>& excused = {}) const;

  CisternProcess& cistern() { return cistern_; }

 private:
  void StopCallers();
  bool IsAtRest() const;

  const Servers servers_;
  const Habits habits_;
  CisternProcess cistern_;
  History history_;
  std::vector<std::unique_ptr<Caller>> callers_;
  std::vector<std::thread> threads_;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::int64_t> call_count_ = 0;
};

// The only failure that a planned failover may cause.
inline bool IsUnansweredWrite(const Event& event) {
  return event.kind != Event::Kind::kGet && event.fate == Event::Fate::kUnknown;
}

// The names of `faults`, in an order drawn from the seed.
std::vector<std::string> SeededOrder(const Trial::Faults& faults);

// "0", "1" and so on.
std::vector<std::string> NumberedTags(int count);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_FAULTS_TRIAL_H_
