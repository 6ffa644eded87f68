// Loaders and deleters race through faults. A key's "database" is a counter, and each delete
// follows a change to it. So once a delete has succeeded, Redis must never again hold an earlier
// count.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <iostream>
#include <random>
#include <string>
#include <thread>

#include "tests/faults/trial.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/service/multiplex_client.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

class LoadFaultTest : public testing::Test {
 protected:
  static constexpr int kSlotsThatMove = 100;

  struct Source {
    std::string key;
    std::atomic<int> version = 1;
    std::atomic<int> deleted_up_to = 0;  // No value may be below this.
  };

  LoadFaultTest() {
    int number = 0;
    for (Source& source : sources_) {
      const bool moves = &source - sources_.data() < 3;
      do {
        source.key = "item:" + std::to_string(number++);
      } while (moves && cluster_.SlotOf(source.key) >= kSlotsThatMove);
    }
  }

  void Load(const Client& cistern, Source& source, std::mt19937& random) {
    const std::string key = "key: '" + source.key + "' ";
    // Every value is due for a refresh at once.
    const std::string ask = key + "claim_ttl {seconds: 1} refresh_before {seconds: 2000}";
    const int floor = source.deleted_up_to;
    const v1::GetOrClaimResponse answer = random() % 2 == 0
                                              ? cistern.Call(&CacheRpc::GetOrClaim, ask).response
                                              : MultiplexClient(cistern)
                                                    .Ask("operations {get_or_claim {" + ask + "}}")
                                                    .get_or_claim();
    if (answer.has_value()) {
      EXPECT_GE(std::stoi(answer.value()), floor) << source.key << ", seed " << FaultSeed();
      ++values_;
    }
    const std::string claim = answer.claim() + answer.refresh_claim();
    if (claim.empty()) return;
    const int loaded = source.version;
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % 20));  // The load's own time.
    if (random() % 8 == 0) Change(cistern, source, random);  // Others seldom finish one in time.
    const std::string claimed = key + "claim: '" + claim + "' ";
    if (random() % 4 == 0) cistern.Call(&CacheRpc::ExtendClaim, claimed + "claim_ttl {seconds: 1}");
    const bool overtaken = source.deleted_up_to > loaded;
    const auto filled = cistern.Call(
        &CacheRpc::Fill, claimed + "ttl {seconds: 1000} value: '" + std::to_string(loaded) + "'");
    if (filled.ok()) ++(overtaken ? late_fills_ : fills_);
    EXPECT_FALSE(overtaken && filled.response.stored()) << source.key << ", seed " << FaultSeed();
  }

  static void Change(const Client& cistern, Source& source, std::mt19937& random) {
    const int version = ++source.version;
    const std::string key = "'" + source.key + "'";
    const auto way = random() % 8;
    const bool deleted =
        way == 0   ? cistern.Open(&CacheRpc::DeleteMatching, "match: " + key).Finish().ok()
        : way == 1 ? cistern.Call(&CacheRpc::DeleteMany, "keys: " + key).ok()
        : way < 5
            ? cistern.Call(&CacheRpc::Delete, "key: " + key).ok()
            : MultiplexClient(cistern).Ask("operations {delete {key: " + key + "}}").has_delete_();
    for (int seen = source.deleted_up_to; deleted && seen < version;) {
      source.deleted_up_to.compare_exchange_weak(seen, version);
    }
  }

  void LetRun() const {
    const int goal = fills_ + 20;
    EXPECT_TRUE(WaitUntil([&] { return fills_ >= goal; }));
  }

  void CutConnections() const {
    for (const auto& node : cluster_.nodes()) {
      for (const ClientRow& row : node->Clients())
        node->Command("CLIENT", "KILL", "ID", row.at("id"));
    }
  }

  void Stall(RedisServer& node) const {
    const auto destroyed = [&] {
      const std::string pools = "node: '" + node.address() + "'";
      return first_.Call(&AdminRpc::ListPools, pools)->total().destroyed_count() +
             second_.Call(&AdminRpc::ListPools, pools)->total().destroyed_count();
    };
    const auto before = destroyed();
    node.Freeze();
    EXPECT_TRUE(WaitUntil([&] { return destroyed() > before; }));
    node.Thaw();
  }

  RedisCluster cluster_{{.replicas = true}};
  CisternProcess first_{
      OneCache(cluster_.url(), cluster_.keys() + kShortTimeouts, "io_threads: 4")};
  CisternProcess second_{OneCache(cluster_.url(), cluster_.keys() + kShortTimeouts)};
  std::array<Source, 6> sources_;
  std::atomic<int> values_ = 0;
  std::atomic<int> fills_ = 0;
  std::atomic<int> late_fills_ = 0;
};

TEST_F(LoadFaultTest, AValueLoadedBeforeADeleteIsNeverStoredAfterIt) {
  std::atomic<bool> stop = false;
  auto callers = InBackground([&] {
    RunTogether(10, [&](int id) {
      std::mt19937 random(FaultSeed() * 10 + id);
      while (!stop) {
        const Client& cistern = random() % 2 == 0 ? first_ : second_;
        Source& source = sources_[random() % sources_.size()];
        random() % 6 == 0 ? Change(cistern, source, random) : Load(cistern, source, random);
      }
    });
  });
  const Trial::Faults faults = {
      {"cut connections",
       [&] {
         for (int i = 0; i < 5; ++i) {
           CutConnections();
           LetRun();
         }
       }},
      {"stall a primary", [&] { Stall(cluster_.PrimaryOf(sources_[0].key)); }},
      {"reshard",
       [&] {
         cluster_.MoveSlots(0, kSlotsThatMove, cluster_.PrimaryOf(0), cluster_.PrimaryOf(16383));
       }},
      // A planned one loses no write.
      {"fail over", [&] { cluster_.FailOver(cluster_.PrimaryOf(sources_[0].key)); }}};
  LetRun();
  for (const std::string& name : SeededOrder(faults)) {
    faults.at(name)();
    LetRun();
  }
  EXPECT_TRUE(WaitUntil([&] { return late_fills_ > 10 && values_ > 100; }));
  stop = true;
  callers.get();
  std::cout << values_ << " values, " << fills_ << " fills in time, " << late_fills_
            << " after a delete\n";
  EXPECT_THAT(first_.log() + second_.log(), Not(HasSubstr("could not be refreshed")));
}

}  // namespace
}  // namespace cistern::test
