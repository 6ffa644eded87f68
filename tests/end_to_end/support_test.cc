// The other tests prove nothing if the faults that they ask for do not happen.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <string>

#include "tests/support/certificates.h"
#include "tests/support/process.h"
#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/service/cistern_process.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

TEST(SupportTest, ProcessGetsItsInputVariablesAndLimits) {
  const ProcessResult result = RunProcess(
      {"sh", "-c", "cat; ulimit -n; printf $WORD >&2; exit 3"},
      {.environment = {{"WORD", "hi"}}, .input = "in ", .limits = {{RLIMIT_NOFILE, 64}}});
  EXPECT_EQ(result.exit_status, 3);
  EXPECT_EQ(result.out, "in 64\n");
  EXPECT_EQ(result.err, "hi");
}

TEST(SupportTest, RedisRestartsEmpty) {
  RedisServer redis({.password = "secret"});
  EXPECT_EQ(redis.Command("INCRBY", "a", 2), 2);
  EXPECT_EQ(redis.CommandCount("incrby"), 1);
  redis.Freeze();
  redis.Thaw();
  EXPECT_EQ(redis.Clients("").back().at("db"), "0");
  redis.Restart();
  EXPECT_TRUE(redis.Command("GET", "a").nil());
}

TEST(SupportTest, CertificatesServeForMutualTls) {
  const TestCertificates certificates;
  const Identity client = certificates.Issue("client");
  const RedisServer redis({.arguments = {"--tls-auth-clients", "yes"}, .tls = &certificates});
  EXPECT_EQ(RunProcess({"redis-cli", "-u", redis.url(), "--cacert", certificates.ca_file(),
                        "--cert", client.cert_file, "--key", client.key_file, "PING"})
                .out,
            "PONG\n");
}

TEST(SupportTest, RelayHoldsSplitsAndCuts) {
  RedisServer redis;
  Relay relay(redis.port());
  relay.Split(Relay::kReplies, 1);
  relay.Hold(Relay::kRequests, "INCR");
  const Process held({"redis-cli", "-u", relay.url(), "INCR", "a"});
  ASSERT_TRUE(WaitUntil([&] { return relay.Saw(Relay::kRequests, "INCR"); }));
  EXPECT_EQ(RunProcess({"redis-cli", "-u", relay.url(), "EXISTS", "a"}).out, "0\n");
  relay.Release(Relay::kRequests);
  EXPECT_EQ(held.Result().out, "1\n");

  relay.CutAfter(Relay::kReplies, 2);
  EXPECT_NE(RunProcess({"redis-cli", "-u", relay.url(), "INCR", "a"}).exit_status, 0);
  EXPECT_EQ(redis.Command("GET", "a"), "2");
}

TEST(SupportTest, ScrapeSelectsByLabels) {
  const Scrape scrape("# HELP a\na{x=\"1\",y=\"},\\\"\"} 2\na{x=\"2\"} 3\nb 1e3\n");
  EXPECT_EQ(scrape.Sum("a"), 5);
  EXPECT_EQ(scrape.Sum("a", {{"y", "},\""}}), 2);
  EXPECT_EQ(scrape.Sum("b"), 1000);
  EXPECT_TRUE(std::isnan(scrape.Sum("a", {{"x", "3"}})));
}

TEST(SupportTest, MatchersTellOutcomesApart) {
  using testing::Not;
  const Outcome<v1::GetResponse> hit{{}, Proto<v1::GetResponse>("found: true value: 'x'").message};
  const Outcome<v1::GetResponse> late{{grpc::DEADLINE_EXCEEDED, "no reply", "TIMEOUT"}, {}};
  EXPECT_THAT(hit, testing::AllOf(Finds("x"), Replies("found: true value: 'x'"), Succeeds()));
  EXPECT_THAT(hit, Not(testing::AnyOf(Finds("y"), Replies("found: true"), Misses())));
  EXPECT_THAT(late, FailsWith("TIMEOUT", testing::HasSubstr("reply")));
  EXPECT_THAT(late, Not(testing::AnyOf(Misses(), Replies(""), FailsWith("OVERLOADED"))));
}

}  // namespace
}  // namespace cistern::test
