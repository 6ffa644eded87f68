#include <gtest/gtest.h>

#include <chrono>
#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

constexpr char kTraceId[] = "0123456789abcdef0123456789abcdef";

class SlowCallTest : public testing::Test {
 protected:
  // The figure after " NAME=" on the first line about `rpc`.
  double Milliseconds(const std::string& rpc, const std::string& name) const {
    const std::string log = cistern_.log();
    const std::size_t label = log.find(" " + name + "=", log.find("slow call: rpc=" + rpc + " "));
    return label == std::string::npos ? -1 : std::stod(log.substr(label + name.size() + 2));
  }

  static CallOptions Traced(const std::string& id) {
    return {.metadata = {{"traceparent", "00-" + id + "-0123456789abcdef-01"}}};
  }

  RedisServer redis_;
  Relay relay_{redis_.port()};
  CisternProcess cistern_{OneCache(relay_.url(), kLongTimeouts, "slow_call_threshold: 100ms")};
};

TEST_F(SlowCallTest, ShowsTimeInRedisWithTheTraceId) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(200));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Get, "key: 'private-key'", Traced(kTraceId)), Misses());
  EXPECT_GE(Milliseconds("Get", "redis"), 200);
  EXPECT_NEAR(
      Milliseconds("Get", "total"),
      Milliseconds("Get", "pool") + Milliseconds("Get", "redis") + Milliseconds("Get", "cistern"),
      0.3);
  EXPECT_THAT(cistern_.log(),
              AllOf(HasSubstr("rpc=Get cache=default client=anonymous outcome=ok"),
                    HasSubstr(std::string("trace_id=") + kTraceId), Not(HasSubstr("private-key"))));
}

TEST_F(SlowCallTest, ShowsAConnectAsTimeInThePool) {
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(200));
  EXPECT_THAT(cistern_.Get("a"), Misses());
  EXPECT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask(""), Succeeds());
  EXPECT_GE(Milliseconds("Borrow", "pool"), 200);
}

TEST_F(SlowCallTest, TimesAStepOfAStreamAndDropsAMalformedTraceId) {
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(200));
  auto stream = cistern_.Open(&CacheRpc::BatchStream, Traced("client=forged 0123456789abcdef01"));
  EXPECT_THAT(stream.Ask("operations {get {key: 'a'}}"), Succeeds());
  EXPECT_GE(Milliseconds("BatchStream", "redis"), 200);
  EXPECT_THAT(cistern_.log(), Not(HasSubstr("trace_id")));
}

TEST_F(SlowCallTest, SaysHowManyLinesItLeftOut) {
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(200));
  EXPECT_TRUE(WaitUntil([&] {
    RunTogether(40, [&](int) { EXPECT_THAT(cistern_.Get("a"), Misses()); });
    return cistern_.log().find(" left_out=") != std::string::npos;
  }));
}

TEST_F(SlowCallTest, ACallUnderTheThresholdIsNotLogged) {
  const CisternProcess patient(OneCache(relay_.url(), kLongTimeouts, "slow_call_threshold: 1h"));
  relay_.Delay(Relay::kReplies, std::chrono::milliseconds(100));
  EXPECT_THAT(patient.Get("a"), Misses());
  EXPECT_THAT(patient.log(), Not(HasSubstr("slow call")));
}

}  // namespace
}  // namespace cistern::test
