#ifndef CISTERN_TESTS_FAULTS_NEAR_TRIAL_H_
#define CISTERN_TESTS_FAULTS_NEAR_TRIAL_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <random>
#include <stop_token>
#include <string>
#include <vector>

#include "tests/faults/trial.h"
#include "tests/support/service/cistern_process.h"

namespace cistern::test {

// Two Cisterns with near caches that keep entries for ever, their callers, and a writer that goes
// straight to Redis.
//
// All work on a few keys at a time, and move on to new ones. So no later write repairs an entry
// that a fault has left stale.
class NearTrial {
 public:
  // Each of `hash_tags` stands for a slot that the keys use.
  NearTrial(const std::string& url, const std::string& cache_keys, Servers servers,
            std::vector<std::string> hash_tags);

  // Makes each fault under load, in an order drawn from the seed. After each it stops the load, and
  // expects both Cisterns to give, from memory, what Redis has for every key used so far.
  void Inflict(const Trial::Faults& faults);
  // Returns once the direct writer has made some more writes.
  void LetRun() const;
  // Cuts the Cisterns' connections to every node, and keeps tracking off until some writes have
  // gone unreported.
  void CutConnections() const;

 private:
  std::string KeyAt(std::int64_t number) const;
  std::string CurrentKey(std::mt19937& random) const;
  void CallUntil(const std::stop_token& stop, const Client& cistern, unsigned seed);
  void WriteUntil(const std::stop_token& stop, unsigned seed);
  void WriteDirectly(const std::string& key, const std::string& value) const;
  // What keeps `cistern` from serving Redis's values from memory; empty if nothing does.
  std::string FindFlaw(const Client& cistern) const;

  const Servers servers_;
  const std::vector<std::string> hash_tags_;
  std::array<CisternProcess, 2> cisterns_;
  std::atomic<std::int64_t> call_count_ = 0;
  std::atomic<std::int64_t> write_count_ = 0;  // The direct writer's.
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_FAULTS_NEAR_TRIAL_H_
