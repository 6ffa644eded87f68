#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <latch>
#include <string>
#include <vector>

#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/service/cistern_process.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/temp_dir.h"

namespace cistern::test {
namespace {

// Two replicas in front of one Redis. Only the second has a near cache.
class ClaimTest : public ::testing::Test {
 protected:
  static std::string Claim(const Client& cistern, const std::string& fields = "") {
    const auto reply = cistern.Call(&CacheRpc::GetOrClaim, "key: 'k' " + fields);
    EXPECT_TRUE(reply->has_claim()) << reply;
    return reply->claim();
  }

  static Outcome<v1::FillResponse> Fill(const Client& cistern, const std::string& claim,
                                        const std::string& fields = "value: 'loaded'") {
    return cistern.Call(&CacheRpc::Fill, "key: 'k' claim: '" + claim + "' " + fields);
  }

  // Starts a GetOrClaim, and returns once it has been turned away at least once.
  std::future<Outcome<v1::GetOrClaimResponse>> Waiter(const Client& cistern) {
    const auto before = redis_.CommandCount("eval");
    auto reply = std::async(std::launch::async,
                            [&] { return cistern.Call(&CacheRpc::GetOrClaim, "key: 'k'"); });
    EXPECT_TRUE(WaitUntil([&] { return redis_.CommandCount("eval") > before; }));
    return reply;
  }

  static constexpr const char* kLong = "claim_ttl {seconds: 600}";

  RedisServer redis_;
  CisternProcess first_{OneCache(redis_.url(), "default_ttl: 1h")};
  CisternProcess second_{OneCache(redis_.url(), "near_cache: {}", "io_threads: 4")};
};

TEST_F(ClaimTest, OneCallerLoadsAndAWaiterGetsItsValue) {
  const std::string claim = Claim(first_, kLong);
  auto waiter = Waiter(second_);
  EXPECT_EQ(redis_.Command("EXISTS", "k"), 0);

  EXPECT_THAT(Fill(first_, claim), Replies("stored: true"));
  EXPECT_THAT(waiter.get(), Replies("value: 'loaded'"));
  EXPECT_THAT(first_.Call(&CacheRpc::GetOrClaim, "key: 'k'"), Replies("value: 'loaded'"));
  EXPECT_GT(redis_.Command("TTL", "k").integer, 3000);
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(ClaimTest, AnEmptyValueIsAValue) {
  EXPECT_THAT(Fill(second_, Claim(second_), "value: ''"), Replies("stored: true"));
  EXPECT_THAT(second_.Call(&CacheRpc::GetOrClaim, "key: 'k'"), Replies("value: ''"));
  EXPECT_EQ(redis_.Command("TTL", "k"), -1);
}

TEST_F(ClaimTest, AClaimThatIsGivenUpPassesToAWaiter) {
  const std::string claim = Claim(first_, kLong);
  auto waiter = Waiter(second_);
  EXPECT_THAT(Fill(first_, claim, ""), Replies("stored: false"));
  EXPECT_THAT(Fill(second_, waiter.get()->claim()), Replies("stored: true"));
}

TEST_F(ClaimTest, AClaimThatExpiresPassesToAWaiterAndCannotFill) {
  const std::string expired = Claim(first_, "claim_ttl {nanos: 200000000}");
  const std::string standing = Claim(second_, kLong);
  EXPECT_THAT(Fill(first_, expired, "value: 'late'"), Replies("stored: false"));
  EXPECT_THAT(Fill(first_, expired, ""), Replies("stored: false"));
  EXPECT_THAT(Fill(first_, standing, "value: 'v' ttl {seconds: 100}"), Replies("stored: true"));
  EXPECT_THAT(redis_.Command("TTL", "k").integer, testing::AllOf(testing::Gt(0), testing::Le(100)));
}

TEST_F(ClaimTest, FillDoesNotReplaceAValueSetMeanwhile) {
  const std::string claim = Claim(first_, kLong);
  redis_.Command("SET", "k", "newer");
  EXPECT_THAT(Fill(first_, claim), Replies("stored: false"));
  EXPECT_EQ(redis_.Command("GET", "k"), "newer");
  EXPECT_EQ(redis_.Command("DBSIZE"), 1);
}

TEST_F(ClaimTest, ASlowLoaderCannotUndoADelete) {
  const auto expect_dropped = [&](auto rpc, const std::string& request, const std::string& reply) {
    const std::string claim = Claim(first_, kLong);
    EXPECT_THAT(second_.Call(rpc, request), Replies(reply));
    EXPECT_THAT(Fill(first_, claim), Replies("stored: false")) << request;
    EXPECT_EQ(redis_.Command("DBSIZE"), 0) << request;
  };
  expect_dropped(&CacheRpc::Delete, "key: 'k'", "deleted: false");
  expect_dropped(&CacheRpc::Delete, "key: 'k' if_equal: 'other'", "deleted: false");
  expect_dropped(&CacheRpc::DeleteMany, "keys: ['other', 'k']", "deleted_count: 0");
  expect_dropped(&CacheRpc::GetAndDelete, "key: 'k'", "found: false");
  expect_dropped(&CacheRpc::Batch, "operations {delete {key: 'k'}}", "results {delete {}}");
  expect_dropped(&CacheRpc::Batch, "atomic: true operations {delete {key: 'k'}}",
                 "results {delete {}}");
}

TEST_F(ClaimTest, DeleteWorksForAUserWhoMayNotTouchClaims) {
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~app:*", "+@all");
  redis_.Command("MSET", "app:1", "v", "app:2", "v", "app:3", "v");
  const CisternProcess cistern(OneCache("redis://app:secret@" + redis_.address()));
  EXPECT_THAT(cistern.Call(&CacheRpc::Delete, "key: 'app:1'"), Replies("deleted: true"));
  EXPECT_THAT(cistern.Call(&CacheRpc::DeleteMany, "keys: 'app:2'"), Replies("deleted_count: 1"));
  EXPECT_THAT(cistern.Call(&CacheRpc::Batch, "atomic: true operations {delete {key: 'app:3'}}"),
              Replies("results {delete {deleted: true}}"));
  EXPECT_THAT(cistern.Call(&CacheRpc::GetOrClaim, "key: 'app:1'"),
              FailsWith("REDIS_ERROR", HasSubstr("NOPERM")));
}

TEST_F(ClaimTest, WorksWithTheDocumentedAcl) {
  redis_.Command("ACL", "SETUSER", "app", "on", ">secret", "~k", "~cistern:claim:*", "+eval",
                 "+get", "+set", "+del");
  const CisternProcess cistern(OneCache("redis://app:secret@" + redis_.address()));
  EXPECT_THAT(Fill(cistern, Claim(cistern)), Replies("stored: true"));
}

TEST_F(ClaimTest, AReaderCanNeitherTakeNorDropAClaim) {
  const TempDir directory;
  directory.Write("token", "reader-token-0123456789");
  const CisternProcess reader(OneCache(redis_.url(), "",
                                       "clients: {reader: {token_file: " + directory.Path("token") +
                                           ", caches: {default: read}}}"),
                              {.client = {.token = "reader-token-0123456789"}});
  EXPECT_THAT(reader.Call(&CacheRpc::GetOrClaim, "key: 'k'"), FailsWith("NOT_ALLOWED"));
  const std::string claim = Claim(first_, kLong);
  EXPECT_THAT(Fill(reader, claim), FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(reader.Call(&CacheRpc::Delete, "key: 'k'"), FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(reader.Call(&CacheRpc::Batch, "atomic: true operations {delete {key: 'k'}}"),
              FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(Fill(first_, claim), Replies("stored: true"));
}

TEST_F(ClaimTest, ScanHidesClaims) {
  redis_.Command("SET", "visible", "v");
  Claim(first_, kLong);
  EXPECT_EQ(redis_.Command("DBSIZE"), 2);
  EXPECT_THAT(second_.Open(&CacheRpc::Scan).Read(), Replies("keys: 'visible'"));
}

TEST_F(ClaimTest, AWaiterThatLeavesTakesNoClaim) {
  const std::string claim = Claim(first_, kLong);
  EXPECT_EQ(second_
                .Call(&CacheRpc::GetOrClaim, std::string("key: 'k' ") + kLong,
                      {.deadline = std::chrono::milliseconds(300)})
                .code,
            grpc::DEADLINE_EXCEEDED);
  Fill(first_, claim, "");
  EXPECT_THAT(Fill(first_, Claim(first_)), Replies("stored: true"));
}

TEST_F(ClaimTest, APollWhoseReplyIsLostStillGivesItsClaimAndFailsNoWaiter) {
  Relay relay(redis_.port());
  const CisternProcess cistern(OneCache(relay.url(), kLongTimeouts));
  relay.Hold(Relay::kReplies, "EVAL");
  const auto ask = [&] {
    return cistern.Call(&CacheRpc::GetOrClaim, std::string("key: 'k' ") + kLong);
  };
  auto loader = std::async(std::launch::async, ask);
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("DBSIZE") == 1; }));
  relay.Cut();
  relay.Release(Relay::kReplies);
  const std::string claim = loader.get()->claim();

  auto waiter = Waiter(cistern);
  relay.CutAfter(Relay::kReplies, 0);
  const int connections = relay.accepted_count();
  EXPECT_TRUE(WaitUntil([&] { return relay.accepted_count() > connections; }));
  EXPECT_THAT(Fill(first_, claim), Replies("stored: true"));
  EXPECT_THAT(waiter.get(), Replies("value: 'loaded'"));
}

TEST_F(ClaimTest, AClaimWhoseReplyIsLostIsGivenUpIfItsCallerHasLeft) {
  Relay relay(redis_.port());
  const CisternProcess cistern(OneCache(relay.url(), kLongTimeouts));
  relay.Hold(Relay::kReplies, "EVAL");
  ASSERT_TRUE(WaitUntil([&] {
    cistern.Call(&CacheRpc::GetOrClaim, std::string("key: 'k' ") + kLong,
                 {.deadline = std::chrono::milliseconds(300)});
    return redis_.Command("DBSIZE") == 1;
  }));
  relay.Cut();
  relay.Release(Relay::kReplies);
  EXPECT_TRUE(WaitUntil([&] { return redis_.Command("DBSIZE") == 0; }));
}

TEST_F(ClaimTest, CountsAsALookup) {
  const auto lookups = [](const CisternProcess& cistern, const char* result) {
    return cistern.Metrics().Sum("cistern_lookups_total", {{"result", result}});
  };
  Fill(first_, Claim(first_));
  EXPECT_THAT(first_.Call(&CacheRpc::GetOrClaim, "key: 'k'"), Replies("value: 'loaded'"));
  EXPECT_EQ(lookups(first_, "miss"), 1);
  EXPECT_EQ(lookups(first_, "hit"), 1);
  EXPECT_TRUE(WaitUntil([&] {
    return second_.Call(&CacheRpc::GetOrClaim, "key: 'k'").ok() && lookups(second_, "near_hit") > 0;
  }));
}

TEST_F(ClaimTest, SurvivesScriptFlush) {
  const std::string claim = Claim(first_, kLong);
  redis_.Command("SCRIPT", "FLUSH");
  EXPECT_THAT(Fill(first_, claim), Replies("stored: true"));
}

TEST_F(ClaimTest, RefusesBadRequestsAndKeepsTheClaim) {
  const auto invalid = [](const char* field) {
    return FailsWith("INVALID_REQUEST", HasSubstr(field));
  };
  EXPECT_THAT(first_.Call(&CacheRpc::GetOrClaim, "key: 'k' claim_ttl {}"), invalid("claim_ttl"));
  const std::string claim = Claim(first_, kLong);
  EXPECT_THAT(Fill(first_, ""), invalid("claim"));
  EXPECT_THAT(Fill(first_, claim, "value: 'v' ttl {seconds: -1}"), invalid("ttl"));
  EXPECT_THAT(Fill(first_, claim), Replies("stored: true"));

  redis_.Command("LPUSH", "list", "v");
  EXPECT_THAT(first_.Call(&CacheRpc::GetOrClaim, "key: 'list'"),
              FailsWith("REDIS_ERROR", HasSubstr("WRONGTYPE")));
}

TEST_F(ClaimTest, AThousandCallersOverTwoReplicasCauseOneLoad) {
  constexpr int kCallers = 1000;
  struct Caller {
    grpc::ClientContext context;
    v1::GetOrClaimResponse response;
  };
  const Proto<v1::GetOrClaimRequest> request(std::string("key: 'k' ") + kLong);
  std::vector<Caller> callers(kCallers);
  std::atomic<Caller*> loader = nullptr;
  std::atomic<int> loads = 0;
  std::atomic<int> values = 0;
  std::latch done(kCallers);
  for (int i = 0; i < kCallers; ++i) {
    Caller* caller = &callers[i];
    caller->context.set_deadline(std::chrono::system_clock::now() + 2 * kPatience);
    (i % 2 == 0 ? first_ : second_)
        .cache()
        .async()
        ->GetOrClaim(&caller->context, &request.message, &caller->response,
                     [&, caller](const grpc::Status&) {
                       if (caller->response.has_claim() && ++loads == 1) loader = caller;
                       if (caller->response.value() == "loaded") ++values;
                       done.count_down();
                     });
  }
  const auto arrived = [](const CisternProcess& cistern) {
    return cistern.Metrics().Sum("grpc_server_started_total", {{"grpc_method", "GetOrClaim"}});
  };
  EXPECT_TRUE(WaitUntil([&] { return loader && arrived(first_) + arrived(second_) == kCallers; }));
  if (loader) {
    EXPECT_THAT(Fill(first_, loader.load()->response.claim()), Replies("stored: true"));
  }
  done.wait();

  EXPECT_EQ(loads, 1);
  EXPECT_EQ(values, kCallers - 1);
}

}  // namespace
}  // namespace cistern::test
