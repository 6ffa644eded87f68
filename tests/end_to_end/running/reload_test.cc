#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "tests/end_to_end/running/steady_load.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"

namespace cistern::test {
namespace {

class ReloadTest : public ServiceFixture {
 protected:
  std::string Yaml(const std::string& top_level_keys = "") const {
    return OneCache(redis_.url(), kLongTimeouts, top_level_keys);
  }
  std::string WithSecondCache() const {
    return Yaml() + "  second: {url: '" + redis_.url() + "/1'}\n";
  }
  Outcome<v1::ReloadConfigResponse> Reload(const std::string& yaml) const {
    cistern_.WriteConfig(yaml);
    return cistern_.Call(&AdminRpc::ReloadConfig);
  }
  double Reloads(const std::string& outcome) const {
    return cistern_.Metrics().Sum("cistern_config_reloads_total", {{"outcome", outcome}});
  }
  bool HasSecondCache() const { return cistern_.Get("a", "second").ok(); }
};

TEST_F(ReloadTest, ACacheComesAndGoesWithItsConnectionsAndSeries) {
  ASSERT_THAT(Reload(WithSecondCache()), Succeeds());
  EXPECT_THAT(cistern_.Set("a", "1", "second"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Misses());
  EXPECT_THAT(cistern_.log(), HasSubstr("caches.second added"));

  ASSERT_THAT(Reload(Yaml()), Succeeds());
  EXPECT_THAT(cistern_.Get("a", "second"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_THAT(cistern_.Metrics().text(), Not(HasSubstr("cache=\"second\"")));
  EXPECT_TRUE(WaitUntil([&] { return redis_.Clients("cistern:second").empty(); }));
}

TEST_F(ReloadTest, TheReplyListsChangesAndWhatNeedsARestart) {
  const auto reply = Reload(Yaml("pool: {max_total_per_key: 9}\nio_threads: 3"));
  EXPECT_THAT(reply->changes(), ElementsAre("pool.max_total_per_key changed",
                                            "caches.default.pool.max_total_per_key changed"));
  EXPECT_THAT(reply->needs_restart(), ElementsAre("io_threads"));
  EXPECT_EQ(cistern_.Call(&AdminRpc::ListPools, "lane: 'shared'")->pools(0).max(), 9);

  const auto again = cistern_.Call(&AdminRpc::ReloadConfig);
  EXPECT_THAT(again->changes(), IsEmpty());
  EXPECT_THAT(again->needs_restart(), ElementsAre("io_threads"));
}

TEST_F(ReloadTest, SighupReloads) {
  cistern_.Signal(SIGHUP);
  EXPECT_TRUE(WaitUntil([&] { return Reloads("ok") == 1; }));
}

TEST_F(ReloadTest, AChangedFileOrASwappedLinkReloads) {
  namespace fs = std::filesystem;
  cistern_.WriteConfig(WithSecondCache());
  ASSERT_TRUE(WaitUntil([&] { return HasSecondCache(); }));

  // As a ConfigMap is mounted: the file is a link into a folder, which is itself a link.
  const TempDir mount;
  const TempDir first;
  const TempDir second;
  first.Write("yaml", Yaml());
  second.Write("yaml", WithSecondCache());
  const auto link = [](const std::string& from, const std::string& to) {
    fs::create_symlink(to, from + ".new");
    fs::rename(from + ".new", from);
  };
  link(mount.Path("..data"), first.path());
  link(cistern_.config_file(), mount.Path("..data/yaml"));
  ASSERT_TRUE(WaitUntil([&] { return !HasSecondCache(); }));
  link(mount.Path("..data"), second.path());
  EXPECT_TRUE(WaitUntil([&] { return HasSecondCache(); }));
}

TEST_F(ReloadTest, ABadFileLeavesTheOldConfigurationRunning) {
  const auto successful = [&] {
    return cistern_.Metrics().Sum("cistern_config_last_reload_successful");
  };
  EXPECT_EQ(successful(), 1);
  for (const std::string& bad : {Yaml("pol: {}"), std::string("caches: ["), std::string()}) {
    EXPECT_THAT(Reload(bad), FailsWith("INVALID_REQUEST"));
    EXPECT_THAT(cistern_.Get("a"), Misses());
    EXPECT_EQ(successful(), 0);
  }
  EXPECT_THAT(cistern_.log(), AllOf(HasSubstr("reload failed"), HasSubstr("pol")));
  EXPECT_GE(Reloads("failed"), 3);

  cistern_.WriteConfig(Yaml());
  EXPECT_TRUE(WaitUntil([&] { return successful() == 1; }));
}

TEST_F(ReloadTest, AnUnchangedCacheKeepsItsConnection) {
  auto borrowed = cistern_.Open(&CacheRpc::Borrow);
  const std::string id = "args: ['PING']";
  const auto before = borrowed.Ask(id)->connection_id();
  ASSERT_THAT(Reload(WithSecondCache()), Succeeds());
  EXPECT_EQ(borrowed.Ask(id)->connection_id(), before);
}

TEST_F(ReloadTest, AnOpenBorrowStreamLosesAWithdrawnCommand) {
  const auto allow = [&](const std::string& commands) {
    return Reload(OneCache(redis_.url(), kLongTimeouts + ("allow_commands: " + commands)));
  };
  ASSERT_THAT(allow("[FLUSHDB, CONFIG]"), Succeeds());
  auto first = cistern_.Open(&CacheRpc::Borrow);
  auto second = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(first.Ask("args: 'flushdb'"), Succeeds());
  ASSERT_THAT(second.Ask("args: ['SET', 'a', '1']"), Succeeds());

  ASSERT_THAT(allow("[CONFIG GET]"), Succeeds());
  EXPECT_THAT(first.Ask("args: 'flushdb'"), FailsWith("NOT_ALLOWED", HasSubstr("allow_commands")));
  EXPECT_EQ(second.Ask("args: ['GET', 'a']")->reply().bulk(), "1");
  EXPECT_THAT(second.Ask("args: ['config', 'get', 'timeout']"), Succeeds());
  EXPECT_THAT(second.Ask("args: ['config', 'resetstat']"), FailsWith("NOT_ALLOWED"));
}

TEST_F(ReloadTest, WatchPoolsEndsWhenTheAdminTokenChanges) {
  const TempDir files;
  files.Write("token", "old");
  ASSERT_THAT(Reload(Yaml("admin_token_file: " + files.Path("token"))), Succeeds());
  const Client admin = cistern_.NewClient({.admin_token = "old"});
  auto watch = admin.Open(&AdminRpc::WatchPools, "interval {nanos: 10000000}");
  ASSERT_THAT(watch.Read(), Succeeds());
  files.Write("token", "new");
  EXPECT_THAT(watch.Finish(), FailsWith("UNAUTHENTICATED"));
}

// Together these uploads are far more than gRPC may buffer under the default limit.
TEST_F(ReloadTest, ARaisedMemoryLimitReachesGrpc) {
  ASSERT_THAT(Reload(Yaml("limits: {max_pending_bytes: 4GiB}")), Succeeds());
  const std::string value(std::size_t{15} << 20, 'x');
  RunTogether(20, [&](int) { EXPECT_THAT(cistern_.NewClient().Set("a", value), Succeeds()); });
}

TEST_F(ReloadTest, TheSizeLimitChanges) {
  const std::string value(100'000, 'x');
  EXPECT_THAT(cistern_.Set("a", value), Succeeds());
  ASSERT_THAT(Reload(Yaml("limits: {max_message_size: 64KiB}")), Succeeds());
  EXPECT_THAT(cistern_.Set("a", value), FailsWith("TOO_LARGE"));
  EXPECT_THAT(
      Reload(Yaml("limits: {max_message_size: 100MiB, max_pending_bytes: 1GiB}"))->needs_restart(),
      ElementsAre("limits.max_message_size"));
}

TEST_F(ReloadTest, NoCallFailsWhileTheCacheMovesBetweenServers) {
  RedisServer other;
  SteadyLoad load([&] { return cistern_.Call(&CacheRpc::Increment, "key: 'n'"); });
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  for (int i = 0; i < 10; ++i) {
    ASSERT_THAT(Reload(OneCache(i % 2 == 0 ? other.url() : redis_.url(), kLongTimeouts)),
                Succeeds());
    load.AwaitProgress();
    EXPECT_EQ(stream.Ask("operations {get {key: 'n'}}")->failed_count(), 0);
  }
  const std::int64_t calls = load.Stop();
  EXPECT_EQ(std::stol(redis_.Command("GET", "n").text) + std::stol(other.Command("GET", "n").text),
            calls);
  EXPECT_TRUE(WaitUntil([&] { return other.Clients().empty(); }));
}

}  // namespace
}  // namespace cistern::test
