// Real threads on a real clock, mainly for ThreadSanitizer.

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "pool/keyed_pool.h"

namespace cistern::pool::test {
namespace {

// Not atomic: if the pool ever gave it to two threads at once, ThreadSanitizer would say so.
struct Tally {
  int uses = 0;
  std::atomic<bool> lent = false;
};

// Leaves half of its steps for whichever thread next calls RunOne().
class HandOffFactory : public Factory<int, Tally>, public Clock {
 public:
  TimePoint Now() const override { return std::chrono::steady_clock::now(); }
  void WakeAt(TimePoint) override {}  // The threads tick all the time.

  void Make(const int&, ObjectId id, MakeCallback done) override {
    Run([this, id, done = std::move(done)]() mutable {
      if (id % 50 == 0) return done(absl::UnavailableError("refused"));
      ++alive;
      done(std::make_shared<Tally>());
    });
  }
  void Activate(const int&, const std::shared_ptr<Tally>& tally, StepCallback done) override {
    Run([tally, done = std::move(done)]() mutable {
      done(++tally->uses % 97 == 0 ? absl::InternalError("worn out") : absl::OkStatus());
    });
  }
  void Validate(const int& key, const std::shared_ptr<Tally>& tally, StepCallback done) override {
    Activate(key, tally, std::move(done));
  }
  void Passivate(const int& key, const std::shared_ptr<Tally>& tally, StepCallback done) override {
    Activate(key, tally, std::move(done));
  }
  void Destroy(const int&, std::shared_ptr<Tally>, DestroyReason) override { --alive; }
  bool IsBroken(const Tally&) override { return false; }
  bool NeedsActivate(const Tally& tally) override { return tally.uses % 2 == 0; }

  void Run(absl::AnyInvocable<void()> task) {
    if (tasks_seen_.fetch_add(1, std::memory_order_relaxed) % 2 == 0) return task();
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
  }

  bool RunOne() {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) return false;
    absl::AnyInvocable<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    return true;
  }

  std::atomic<int> alive = 0;

 private:
  std::atomic<int> tasks_seen_ = 0;
  std::mutex mutex_;
  std::deque<absl::AnyInvocable<void()>> tasks_;
};

TEST(ThreadsTest, EveryBorrowIsAnsweredAndEveryObjectDestroyed) {
  constexpr int kThreads = 4;
  constexpr int kBorrowsEach = 5'000;
  constexpr int kKeys = 3;
  const Options options = {.max_total = 7,
                           .max_total_per_key = 3,
                           .max_wait = std::chrono::milliseconds(1),
                           .time_between_eviction_runs = std::chrono::milliseconds(1),
                           .remove_abandoned_timeout = std::chrono::milliseconds(1)};
  HandOffFactory factory;
  KeyedPool<int, Tally> pool(&factory, &factory, options);
  const KeyTraits traits = {.reclaims_abandoned = true};
  for (int key = 0; key < kKeys; ++key) pool.AddKey(key, traits);

  std::atomic<int> answered = 0;
  std::atomic<int> served = 0;
  const auto use = [&](absl::StatusOr<Lease<Tally>> lease) {
    ++answered;
    if (!lease.ok()) return;
    ++served;
    EXPECT_FALSE((*lease)->lent.exchange(true));
    factory.Run([held = *std::move(lease)] {
      held.SetBusy(++held->uses % 2 == 0);
      held->lent = false;
    });
  };
  const auto work = [&](unsigned seed) {
    std::minstd_rand random(seed);
    for (int i = 0; i < kBorrowsEach; ++i) {
      const auto key = static_cast<int>(random() % kKeys);
      const BorrowTicket ticket = pool.Borrow(key, use);
      const auto roll = random() % 200;
      if (roll < 20) pool.Cancel(ticket);
      if (roll == 20) pool.Clear(key);
      if (roll == 21) pool.Revoke(key);
      if (roll == 22) pool.SetOptions(i % 2 == 0 ? options : Options{.min_idle_per_key = 2});
      if (roll == 23) pool.RemoveKey(key);
      if (roll == 23) pool.AddKey(key, traits);
      if (roll == 24) pool.ListObjects();
      if (roll > 190) {
        for (const auto& [_, stats] : pool.Stats()) {
          EXPECT_EQ(stats.created_count - stats.destroyed_count, stats.active + stats.idle);
        }
      }
      pool.Tick();
      for (int task = 0; task < 3; ++task) factory.RunOne();
      // The others run into the closed pool.
      if (seed == 1 && i == kBorrowsEach - 100) pool.Close();
    }
  };
  std::vector<std::jthread> threads;
  for (unsigned seed = 1; seed <= kThreads; ++seed) threads.emplace_back(work, seed);
  threads.clear();
  while (factory.RunOne()) {
  }
  EXPECT_EQ(answered, kThreads * kBorrowsEach);
  EXPECT_GT(served, 0);
  EXPECT_EQ(factory.alive, 0);
}

}  // namespace
}  // namespace cistern::pool::test
