#include <csignal>
#include <string>
#include <utility>
#include <vector>

#include "tests/support/free_port.h"
#include "tests/support/http.h"
#include "tests/support/process.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/temp_dir.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

// Runs a `cistern` that is expected to exit by itself. Any port that it opens is a free one.
ProcessResult RunCistern(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), BuiltProgram("cistern"));
  return RunProcess(arguments, {.environment = {{"CISTERN_LISTEN", "127.0.0.1:0"},
                                                {"CISTERN_ADMIN_LISTEN", "127.0.0.1:0"},
                                                {"CISTERN_METRICS_LISTEN", "127.0.0.1:0"}}});
}

MATCHER_P2(ExitsSaying, status, text, "") {
  return arg.exit_status == status && arg.out.empty() && testing::Value(arg.err, HasSubstr(text));
}

using StartAndStopTest = ServiceFixture;

TEST_F(StartAndStopTest, StdoutHasOnlyTheReadyLine) {
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  EXPECT_EQ(cistern_.Stop(), 0);
  EXPECT_EQ(cistern_.process().out(), "cistern ready grpc=" + cistern_.address() +
                                          " admin=" + cistern_.admin_address() +
                                          " metrics=" + cistern_.metrics_address() + '\n');
}

TEST_F(StartAndStopTest, APortInUseIsAnError) {
  for (const auto& [flag, address] : {std::pair{"--listen", cistern_.address()},
                                      {"--admin-listen", cistern_.admin_address()},
                                      {"--metrics-listen", cistern_.metrics_address()}}) {
    EXPECT_THAT(RunCistern({"--redis", redis_.url(), flag, address}), ExitsSaying(1, address));
  }
  EXPECT_THAT(cistern_.Get("a"), Misses());
}

TEST_F(StartAndStopTest, AFlagBeatsAVariableWhichBeatsTheFile) {
  const std::string yaml = OneCache(redis_.url() + "/1");
  const ProcessOptions variables{.environment = {{"CISTERN_REDIS", redis_.url() + "/2"},
                                                 {"CISTERN_PORT", "tcp://127.0.0.1:50051"}}};
  EXPECT_THAT(CisternProcess(yaml, {.process = variables}).Set("by", "variable"), Succeeds());
  EXPECT_THAT(
      CisternProcess(yaml, {.arguments = {"--redis", redis_.url() + "/3"}, .process = variables})
          .Set("by", "flag"),
      Succeeds());
  redis_.Command("SELECT", 2);
  EXPECT_EQ(redis_.Command("GET", "by"), "variable");
  redis_.Command("SELECT", 3);
  EXPECT_EQ(redis_.Command("GET", "by"), "flag");
}

TEST_F(StartAndStopTest, ListensOnIpv6) {
  const CisternProcess cistern(OneCache(redis_.url()),
                               {.arguments = {"--listen", "[::1]:0", "--admin-listen", "[::1]:0",
                                              "--metrics-listen", "[::1]:0"}});
  EXPECT_THAT(cistern.address(), testing::StartsWith("[::1]:"));
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_THAT(cistern.Call(&AdminRpc::ListPools), Succeeds());
  EXPECT_TRUE(cistern.Metrics().Has("cistern_build_info"));
}

TEST(ProgramExitTest, BadFlagsOrConfigurationExitWithTwo) {
  const TempDir files;
  const auto with_file = [&](const std::string& yaml) {
    return RunCistern({"--config", files.Write("cistern.yaml", yaml)});
  };
  const std::string url = "redis://127.0.0.1:" + std::to_string(FreePort());
  EXPECT_THAT(RunCistern({"--redis", url, "--lisen", ":1"}), ExitsSaying(2, "--lisen"));
  EXPECT_THAT(RunCistern({"--redis", url + "/first"}), ExitsSaying(2, "database"));
  EXPECT_THAT(RunCistern({"--config", files.Path("absent.yaml")}), ExitsSaying(2, "absent.yaml"));
  EXPECT_THAT(with_file("caches: [\n"), ExitsSaying(2, "cistern.yaml"));
  EXPECT_THAT(with_file(OneCache(url, "comand_timeout: 1s")), ExitsSaying(2, "command_timeout"));
  EXPECT_THAT(with_file(OneCache("redis://:hush@127.0.0.1:port")),
              AllOf(ExitsSaying(2, "port"), Not(ExitsSaying(2, "hush"))));
}

TEST(ProgramExitTest, CheckingAConfigurationTouchesNoRedis) {
  const RedisServer redis;
  const Relay relay(redis.port());
  EXPECT_EQ(RunCistern({"--check-config", "--redis", relay.url()}).exit_status, 0);
  EXPECT_EQ(relay.accepted_count(), 0);
}

TEST(ProgramExitTest, Version) {
  const ProcessResult result = RunCistern({"--version"});
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_THAT(result.out, testing::ContainsRegex(R"([0-9]+\.[0-9]+\.[0-9]+)"));
}

class StopSignalTest : public RelayedFixture, public testing::WithParamInterface<int> {};

INSTANTIATE_TEST_SUITE_P(Signals, StopSignalTest, testing::Values(SIGTERM, SIGINT),
                         [](const auto& signal) {
                           return signal.param == SIGINT ? "Int" : "Term";
                         });

TEST_P(StopSignalTest, FinishesTheCallsInFlightAndClosesThePool) {
  relay_.Hold(Relay::kReplies, "INCR");
  auto call = InBackground([&] { return cistern_.Call(&CacheRpc::Increment, "key: 'n'"); });
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("GET", "n") == "1"; }));
  cistern_.Signal(GetParam());
  ASSERT_TRUE(
      WaitUntil([&] { return HttpGet(cistern_.metrics_address(), "/readyz").status != 200; }));
  EXPECT_TRUE(cistern_.process().running());

  relay_.Release(Relay::kReplies);
  EXPECT_THAT(call.get(), Replies("value: 1"));
  EXPECT_EQ(cistern_.Wait(), 0);
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients().empty(); }));
}

}  // namespace
}  // namespace cistern::test
