#ifndef CISTERN_TESTS_POOL_FIXTURE_H_
#define CISTERN_TESTS_POOL_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "pool/keyed_pool.h"
#include "tests/pool/fakes.h"

namespace cistern::pool::test {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

inline constexpr int kA = 0;
inline constexpr int kB = 1;
inline constexpr int kC = 2;

// One borrow, and what has come of it so far.
struct Borrower {
  bool waiting() const { return answers == 0; }
  ObjectId id() const { return lease ? lease.id() : 0; }
  std::optional<Failure> failure() const { return FailureOf(status); }
  std::string message() const { return std::string(status.message()); }

  BorrowTicket ticket{};
  int answers = 0;
  absl::Status status;
  Lease<Widget> lease;
};

// A pool on a fake clock, with a factory whose steps succeed at once unless told otherwise. Each
// test ends by checking that every borrow was answered once, and every object destroyed.
class PoolTest : public ::testing::Test {
 protected:
  PoolTest();
  ~PoolTest() override;

  // Makes the pool, with keys kA, kB and kC.
  void Start(const Options& options = {}, const KeyTraits& traits = {});

  Borrower& Borrow(int key = kA, TimePoint deadline = kNever, Affinity affinity = kNoAffinity);
  // Leaves `count` more objects idle, oldest first by id, and forgets the calls that it took.
  void AddIdle(int count, int key = kA);
  absl::StatusOr<int> AddObjects(int count, int key = kA);
  EvictionResult Evict();
  void Advance(Duration span) { clock_.Advance(*pool_, span); }

  KeyStats Stats(int key = kA) const;
  std::vector<ObjectId> IdleIds() const;
  // The factory calls since last asked, such as "make 1" or "destroy 1 evicted".
  std::vector<std::string> TakeCalls();

  const absl::Status refused_ = absl::UnavailableError("connection refused");
  std::set<std::string_view> hold_;  // Steps that wait for factory_.Finish().
  std::set<std::string> fail_;       // Steps ("make") or calls ("validate 2") that yield refused_.
  FakeClock clock_;
  FakeFactory factory_;
  std::optional<WidgetPool> pool_;

 private:
  std::vector<std::string> calls_;
  std::list<Borrower> borrowers_;
};

}  // namespace cistern::pool::test

#endif  // CISTERN_TESTS_POOL_FIXTURE_H_
