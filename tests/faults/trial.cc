#include "tests/faults/trial.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <utility>

#include "tests/support/replication.h"
#include "tests/support/sanitizers.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

constexpr int kCallerCount = 12;
constexpr std::int64_t kBetweenCounters = 1'000'000'000;

Instant TimeNow() { return std::chrono::steady_clock::now(); }

}  // namespace

unsigned FaultSeed() {
  const char* seed = std::getenv("CISTERN_FAULT_SEED");
  return seed != nullptr ? std::stoul(seed) : 1;
}

std::vector<std::string> NumberedTags(int count) {
  std::vector<std::string> tags(count);
  std::ranges::generate(tags, [next = 0]() mutable { return std::to_string(next++); });
  return tags;
}

std::vector<std::string> SeededOrder(const Trial::Faults& faults) {
  std::vector<std::string> names;
  for (const auto& fault : faults) names.push_back(fault.first);
  std::shuffle(names.begin(), names.end(), std::mt19937(FaultSeed()));
  return names;
}

Trial::Trial(const std::string& url, const std::string& cache_keys, Servers servers, Habits habits)
    : servers_(std::move(servers)),
      habits_(std::move(habits)),
      cistern_(OneCache(url, cache_keys, "io_threads: 4")) {
  std::int64_t first = 0;
  for (const std::string& tag : habits_.hash_tags) {
    const std::string counter = KeyFor(Event::Kind::kIncrement, tag);
    history_.counters[counter].first = first += kBetweenCounters;
    history_.logs[KeyFor(Event::Kind::kAppend, tag)];
    MustRun(servers_.primary_of(counter),
            {"MSET", counter, std::to_string(first), KeyFor(Event::Kind::kDelete, tag), "scrap"});
  }
  for (int id = 0; id < kCallerCount; ++id) {
    callers_.push_back(
        std::make_unique<Caller>(cistern_, habits_, id, FaultSeed() * kCallerCount + id));
    threads_.emplace_back([this, &caller = *callers_.back()] {
      for (; !stopping_; ++call_count_) caller.MakeCall();
    });
  }
  LetRun();
}

void Trial::LetRun() const {
  const std::int64_t goal = call_count_ + 100;
  EXPECT_TRUE(WaitUntil([&] { return call_count_ >= goal; }));
}

void Trial::Inflict(const Faults& faults) {
  for (const std::string& name : SeededOrder(faults)) {
    std::cout << "seed " << FaultSeed() << ": " << name << '\n' << std::flush;
    faults.at(name)();
    LetRun();
  }
}

void Trial::CutConnections() const {
  for (int round = 0; round < 3; ++round) {
    for (RedisServer* node : servers_.nodes) {
      for (const ClientRow& row : node->Clients()) {
        node->Command("CLIENT", "KILL", "ID", row.at("id"));
      }
    }
    LetRun();
  }
}

void Trial::Stall(RedisServer& node) const {
  const auto destroyed = [&] {
    return cistern_.Call(&AdminRpc::ListPools, "node: '" + node.address() + "'")
        ->total()
        .destroyed_count();
  };
  const auto before = destroyed();
  node.Freeze();
  EXPECT_TRUE(WaitUntil([&] { return destroyed() > before; }));
  node.Thaw();
}

void Trial::AllowLossDuring(RedisServer& primary, RedisServer& replica,
                            const std::function<void()>& failover) {
  Failover window;
  for (const std::string& tag : habits_.hash_tags) {
    if (&servers_.primary_of(KeyFor(Event::Kind::kSet, tag)) != &primary) continue;
    for (const auto kind : {Event::Kind::kSet, Event::Kind::kIncrement, Event::Kind::kAppend}) {
      window.keys.insert(KeyFor(kind, tag));
    }
  }
  window.start = TimeNow();
  MustReach("the replica to have all earlier writes", [&] { return IsInStep(replica, primary); });
  failover();
  window.end = TimeNow();
  history_.failovers.push_back(std::move(window));
}

void Trial::ExpectPromptRecovery(RedisServer& heir, const std::string& key,
                                 const std::function<bool()>& promoted) const {
  ASSERT_TRUE(WaitUntil(promoted));
  const Instant promotion = TimeNow();
  const std::string value = std::to_string(promotion.time_since_epoch().count());
  ASSERT_TRUE(WaitUntil(
      [&] { return cistern_.Set(key, value).ok() && heir.Command("GET", key) == value; }));
  const auto delay = std::chrono::ceil<std::chrono::milliseconds>(TimeNow() - promotion).count();
  std::cout << "serving again " << delay << " ms after the promotion\n";
  EXPECT_LE(delay, kSanitized ? kPatience.count() : 1000);
}

void Trial::StopCallers() {
  stopping_ = true;
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
}

bool Trial::IsAtRest() const {
  const Scrape metrics = cistern_.Metrics();
  const Labels service = {{"grpc_service", "cistern.v1.CacheService"}};
  return metrics.Sum("grpc_server_started_total", service) ==
             metrics.Sum("grpc_server_handled_total", service) &&
         metrics.Sum("cistern_pipeline_pending_commands") == 0 &&
         std::ranges::all_of(servers_.nodes, [&](RedisServer* node) {
           const auto pools = cistern_.Call(&AdminRpc::ListPools).response.pools();
           std::int64_t count = 0;
           for (const auto& pool : pools) {
             if (pool.node() == node->address()) count += pool.active() + pool.idle();
           }
           return count == std::ssize(node->Clients());
         });
}

const History& Trial::Finish() {
  LetRun();
  StopCallers();
  EXPECT_TRUE(WaitUntil([&] { return IsAtRest(); })) << cistern_.Ctl({"pools"});
  for (const auto& caller : callers_) {
    history_.events.insert(history_.events.end(), caller->events().begin(), caller->events().end());
  }
  for (auto& [key, counter] : history_.counters) {
    counter.last = std::stoll(MustRun(servers_.primary_of(key), {"GET", key}).text);
  }
  for (auto& [key, log] : history_.logs) {
    for (const RedisReply& tag :
         MustRun(servers_.primary_of(key), {"LRANGE", key, "0", "-1"}).items) {
      log.push_back(tag.text);
    }
  }
  return history_;
}

void Trial::FinishAndCheck() {
  EXPECT_THAT(FindViolations(Finish()), testing::IsEmpty()) << "seed " << FaultSeed();
  const auto done = std::ranges::count(history_.events, Event::Fate::kDone, &Event::fate);
  std::cout << "checked " << history_.events.size() << " operations, of which " << done
            << " succeeded\n";
  EXPECT_GT(done, 1000);
  for (const std::string& tag : habits_.hash_tags) {
    ASSERT_TRUE(WaitUntil([&] { return cistern_.Set("{" + tag + "}", "served").ok(); })) << tag;
  }
}

std::map<std::string, int> Trial::Failures(const std::function<bool(const Event&)>& excused) const {
  std::map<std::string, int> failures;
  for (const Event& event : history_.events) {
    if (event.fate != Event::Fate::kDone && !(excused && excused(event))) ++failures[event.error];
  }
  return failures;
}

}  // namespace cistern::test
