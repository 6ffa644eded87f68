// Refreshing ahead, long and failed loads, and claims as operations.

#include <atomic>
#include <deque>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/topologies/topology_fixtures.h"
#include "tests/support/service/multiplex_client.h"

namespace cistern::test {
namespace {

// Two replicas in front of one Redis. Only the second has a near cache.
class LoadingTest : public testing::Test {
 protected:
  static constexpr char kRefreshSoon[] =
      "key: 'k' refresh_before {seconds: 100} claim_ttl {seconds: 600}";

  static std::string Claim(const Client& cistern) {
    return cistern.Call(&CacheRpc::GetOrClaim, "key: 'k' claim_ttl {seconds: 600}")->claim();
  }
  // A replica pauses between its tries for one key.
  static std::string RefreshClaim(const Client& cistern) {
    std::string claim;
    EXPECT_TRUE(WaitUntil([&] {
      claim = cistern.Call(&CacheRpc::GetOrClaim, kRefreshSoon)->refresh_claim();
      return !claim.empty();
    }));
    return claim;
  }
  static std::string Using(const std::string& claim) { return "key: 'k' claim: '" + claim + "' "; }
  bool Fill(const std::string& claim) {
    return plain_.Call(&CacheRpc::Fill, Using(claim) + "value: 'new'")->stored();
  }
  std::string ClaimKey() { return redis_.Command("KEYS", "cistern:claim:*").items.at(0).text; }

  RedisServer redis_;
  CisternProcess plain_{OneCache(redis_.url(), kLongTimeouts)};
  CisternProcess near_{OneCache(
      redis_.url(), std::string(kLongTimeouts) + "near_cache: {max_ttl: 50s}\ndefault_ttl: 1h")};
};

TEST_F(LoadingTest, OneCallerGetsTheRefreshClaimAndAllGetTheValue) {
  redis_.Command("SET", "k", "old", "EX", 90);
  const std::string claim = RefreshClaim(near_);
  for (const Client* cistern : {&plain_, &near_}) {
    EXPECT_THAT(cistern->Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));
  }
  EXPECT_TRUE(Fill(claim));
  EXPECT_EQ(redis_.Command("GET", "k"), "new");
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(LoadingTest, ANearHitGoesByTheKeysExpiryAndCostsRedisNothing) {
  const auto near_hits = [&] {
    return near_.Metrics().Sum("cistern_lookups_total", {{"result", "near_hit"}});
  };
  redis_.Command("SET", "k", "old", "EX", 1000);  // Far beyond both max_ttl and refresh_before.
  ASSERT_TRUE(WaitUntil([&] { return near_.Get("k").ok() && near_hits() > 0; }));
  const auto reads = redis_.CommandCount("get");
  EXPECT_THAT(near_.Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));
  EXPECT_THAT(
      MultiplexClient(near_).Ask(std::string("operations {get_or_claim {") + kRefreshSoon + "}}"),
      IsProto("get_or_claim {value: 'old'}"));
  EXPECT_EQ(redis_.CommandCount("get"), reads);

  const double hits = near_hits();
  EXPECT_NE(
      near_.Call(&CacheRpc::GetOrClaim, "key: 'k' refresh_before {seconds: 2000}")->refresh_claim(),
      "");
  EXPECT_THAT(near_.Get("k"), Finds("old"));
  EXPECT_EQ(near_hits(), hits + 2);
}

TEST_F(LoadingTest, AKeyThatNeverExpiresIsNeverRefreshed) {
  redis_.Command("SET", "k", "old");
  EXPECT_THAT(plain_.Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));
  EXPECT_EQ(redis_.CommandCount("eval"), 0);
}

TEST_F(LoadingTest, ARefreshStoresNothingOverAChange) {
  const std::vector<std::function<void()>> changes = {[&] { redis_.Command("SET", "k", "other"); },
                                                      [&] { redis_.Command("DEL", "k"); },
                                                      [&] {
                                                        redis_.Command("DEL", "k");
                                                        redis_.Command("LPUSH", "k", "old");
                                                      },
                                                      [&] {
                                                        near_.Call(&CacheRpc::Delete, "key: 'k'");
                                                        redis_.Command("SET", "k", "old");
                                                      }};
  for (const auto& change : changes) {
    redis_.Command("SET", "k", "old", "EX", 90);
    const std::string claim = RefreshClaim(plain_);
    change();
    EXPECT_FALSE(Fill(claim));
    EXPECT_THAT(redis_.Command("KEYS", "cistern:*").items, IsEmpty());
  }
}

TEST_F(LoadingTest, ARefreshThatOutlastsTheValueStoresAndIsWaitedFor) {
  std::string claim;
  ASSERT_TRUE(WaitUntil([&] {
    redis_.Command("FLUSHALL");
    redis_.Command("SET", "k", "old", "PX", 500);
    claim = plain_.Call(&CacheRpc::GetOrClaim, kRefreshSoon)->refresh_claim();
    return !claim.empty();
  }));
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("EXISTS", "k") == 0; }));
  const auto polls = redis_.CommandCount("eval");
  auto waiter = InBackground([&] { return near_.Call(&CacheRpc::GetOrClaim, "key: 'k'"); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.CommandCount("eval") > polls + 1; }));
  EXPECT_TRUE(Fill(claim));
  EXPECT_THAT(waiter.get(), Replies("value: 'new'"));
}

TEST_F(LoadingTest, ATryForARefreshThatFailsOrHangsStillGivesTheValue) {
  redis_.Command("SET", "k", "old", "EX", 90);
  redis_.Command("ACL", "SETUSER", "old", "on", ">secret", "~*", "+eval", "+get", "+set", "+del",
                 "+pttl");
  const CisternProcess denied(OneCache("redis://old:secret@" + redis_.address(), kLongTimeouts));
  EXPECT_THAT(denied.Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));

  Relay relay(redis_.port());
  const CisternProcess slow(OneCache(relay.url(), kLongTimeouts));
  relay.Hold(Relay::kReplies, "EVAL");
  EXPECT_THAT(slow.Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));
  relay.Release(Relay::kReplies);
  EXPECT_TRUE(Fill(RefreshClaim(plain_)));  // So the claim that came too late was released.
}

TEST_F(LoadingTest, AClaimCanBeExtendedButNotBroughtBack) {
  const std::string claim = Claim(plain_);
  const auto extend = [&](const std::string& which) {
    return near_.Call(&CacheRpc::ExtendClaim, Using(which) + "claim_ttl {seconds: 5000}")
        ->extended();
  };
  EXPECT_FALSE(extend("another"));
  EXPECT_LE(redis_.Command("TTL", ClaimKey()).integer, 600);
  EXPECT_TRUE(extend(claim));
  EXPECT_GT(redis_.Command("TTL", ClaimKey()).integer, 4000);
  plain_.Call(&CacheRpc::Delete, "key: 'k'");
  EXPECT_FALSE(extend(claim));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(LoadingTest, AFailureReachesEveryWaiterUntilItEnds) {
  const std::string claim = Claim(plain_);
  plain_.Call(&CacheRpc::Fill, Using("another") + "failure: 'not mine'");
  auto waiters = InBackground([&] {
    RunTogether(30, [&](int i) {
      EXPECT_THAT((i % 2 == 0 ? plain_ : near_).Call(&CacheRpc::GetOrClaim, "key: 'k'"),
                  FailsWith("LOAD_FAILED",
                            testing::EndsWith(R"(no database\x0a)" + std::string(1012, 'x'))));
    });
  });
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill,
                          Using(claim) + R"(retry_after {seconds: 60} failure: 'no database\n)" +
                              std::string(5000, 'x') + "'"),
              Replies("stored: false"));
  waiters.get();
  EXPECT_THAT(MultiplexClient(near_).Ask("operations {get_or_claim {key: 'k'}}"),
              IsError("LOAD_FAILED"));
  EXPECT_FALSE(Fill(claim));
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, Using("failed:x")), FailsWith("INVALID_REQUEST"));

  plain_.Call(&CacheRpc::Delete, "key: 'k'");
  plain_.Call(&CacheRpc::Fill, Using(Claim(near_)) + "failure: ''");
  EXPECT_TRUE(WaitUntil(
      [&] { return plain_.Call(&CacheRpc::GetOrClaim, "key: 'k'").response.has_claim(); }));
}

TEST_F(LoadingTest, AFailedRefreshLeavesTheValueAndHoldsOffTheNextTry) {
  redis_.Command("SET", "k", "old", "EX", 90);
  plain_.Call(&CacheRpc::Fill,
              Using(RefreshClaim(plain_)) + "failure: 'down' retry_after {seconds: 60}");
  EXPECT_THAT(near_.Call(&CacheRpc::GetOrClaim, kRefreshSoon), Replies("value: 'old'"));
  EXPECT_EQ(redis_.Command("GET", ClaimKey()), "failed:down");
}

TEST_F(LoadingTest, OperationsNeverWaitAndKeepTheirPlaceInABatch) {
  const std::string ask = "operations {get_or_claim {key: 'k' claim_ttl {seconds: 600}}} ";
  for (const Client* cistern : {&plain_, &near_}) {
    const auto asked = cistern->Call(&CacheRpc::Batch, ask + ask);
    const std::string claim = asked->results(0).get_or_claim().claim();
    EXPECT_THAT(asked->results(1), IsProto("get_or_claim {busy: true}"));
    EXPECT_THAT(
        cistern->Call(
            &CacheRpc::Batch,
            absl::StrCat(ask, "operations {extend_claim {", Using(claim), "}} operations {fill {",
                         Using(claim), "value: 'v' persist: true}} ", ask,
                         "operations {get_ttl {key: 'k'}} operations {delete {key: 'k'}}")),
        Replies("results {get_or_claim {busy: true}} results {extend_claim {extended: true}} "
                "results {fill {stored: true}} results {get_or_claim {value: 'v'}} "
                "results {get_ttl {found: true}} results {delete {deleted: true}}"));
  }
}

TEST_F(LoadingTest, RefusesBadRequestsAndChangesNothing) {
  const std::string claim = Using(Claim(plain_));
  const auto invalid = [](const char* text) {
    return FailsWith("INVALID_REQUEST", HasSubstr(text));
  };
  EXPECT_THAT(plain_.Call(&CacheRpc::GetOrClaim, "key: 'k' refresh_before {}"),
              invalid("refresh_before"));
  EXPECT_THAT(plain_.Call(&CacheRpc::ExtendClaim, "key: 'k'"), invalid("claim"));
  EXPECT_THAT(plain_.Call(&CacheRpc::ExtendClaim, claim + "claim_ttl {}"), invalid("claim_ttl"));
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, claim + "value: 'v' failure: 'f'"), invalid("failure"));
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, claim + "retry_after {seconds: 1}"),
              invalid("needs failure"));
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, claim + "failure: 'f' retry_after {seconds: 61}"),
              invalid("a minute"));
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, claim + "value: 'v' persist: true ttl {seconds: 1}"),
              invalid("persist"));
  for (const std::string& operation : {std::string("get_or_claim {key: 'k'}"),
                                       "fill {" + claim + "}", "extend_claim {" + claim + "}"}) {
    EXPECT_THAT(plain_.Call(&CacheRpc::Batch, "atomic: true " + SetOperation("a", "v") +
                                                  "operations {" + operation + "}"),
                invalid("atomic"));
  }
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
  EXPECT_THAT(plain_.Call(&CacheRpc::Fill, claim + "value: 'v'"), Replies("stored: true"));
}

// The test ages the key itself, so that no load can be late however slow the machine is.
TEST(HotKeyTest, TwoHundredCallersOnThreeReplicasLoadSixTimesForFiveRefreshes) {
  RedisServer redis;
  std::deque<CisternProcess> replicas;
  for (int i = 0; i < 3; ++i)
    replicas.emplace_back(OneCache(redis.url(), std::string(kLongTimeouts) + "near_cache: {}"));
  const Proto<v1::MultiplexRequest> ask(
      "operations {get_or_claim {key: 'hot' refresh_before {seconds: 500} claim_ttl {seconds: "
      "600}}}");
  std::atomic<int> loads = 0;
  std::atomic<int> callers_served = 0;
  std::atomic<int> waits_after_the_first = 0;
  std::atomic<bool> stop = false;
  auto callers = InBackground([&] {
    RunTogether(200, [&](int id) {
      const CisternProcess& replica = replicas[id % 3];
      MultiplexClient stream(replica, {.deadline = 4 * kPatience});
      for (bool served = false; !stop;) {
        const v1::GetOrClaimResponse answer = stream.Ask(ask).get_or_claim();
        if (served && !answer.has_value()) ++waits_after_the_first;
        if (answer.has_value() && !std::exchange(served, true)) ++callers_served;
        if (const std::string claim = answer.claim() + answer.refresh_claim(); !claim.empty()) {
          EXPECT_THAT(
              replica.Call(&CacheRpc::Fill, "key: 'hot' ttl {seconds: 1000} claim: '" + claim +
                                                "' value: '" + std::to_string(++loads) + "'"),
              Replies("stored: true"));
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(50));  // A caller's pace.
      }
    });
  });
  EXPECT_TRUE(WaitUntil([&] { return callers_served == 200; }));
  for (int load = 2; load <= 6; ++load) {
    redis.Command("EXPIRE", "hot", 400);
    EXPECT_TRUE(WaitUntil([&] { return redis.Command("GET", "hot") == std::to_string(load); }));
  }
  stop = true;
  callers.get();
  EXPECT_EQ(loads, 6);
  EXPECT_EQ(waits_after_the_first, 0);
}

}  // namespace
}  // namespace cistern::test
