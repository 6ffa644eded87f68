// A password that Redis refuses is reported at once, and breaks nothing that works.

#include <string>

#include "tests/end_to_end/doctor/verdicts.h"
#include "tests/support/redis_cluster.h"
#include "tests/support/sentinel_group.h"

namespace cistern::test {
namespace {

double PasswordsInForce(const CisternProcess& cistern) {
  return cistern.Metrics().Sum("cistern_config_last_reload_successful");
}

class PasswordFileTest : public testing::Test {
 protected:
  void ExpectRefusalBy(const CisternProcess& cistern, const std::string& server) {
    files_.Write("password", "hunter2");
    EXPECT_THAT(
        cistern.Ctl({"reload"}),
        Complains(AllOf(HasSubstr("REDIS_AUTH_FAILED"), HasSubstr(server), HasSubstr("WRONGPASS"),
                        HasSubstr("the previous password stays in use")),
                  3));
    EXPECT_EQ(PasswordsInForce(cistern), 0);
    EXPECT_THAT(Problems(cistern), FailsAt("auth", "WRONGPASS"));
    EXPECT_THAT(cistern.Get("a"), Misses());
    EXPECT_THAT(cistern.log(), Not(HasSubstr("hunter2")));
  }

  TempDir files_;
  const std::string password_file_ = "password_file: " + files_.Write("password", "good");
};

TEST_F(PasswordFileTest, AWrongOneIsReportedUnaskedAndConnectionsStay) {
  RedisServer redis({.password = "good"});
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts + password_file_));
  ASSERT_THAT(cistern.Get("a"), Misses());
  const std::string connection = redis.Clients().at(0).at("id");

  files_.Write("password", "hunter2");
  EXPECT_TRUE(cistern.WaitForLog("caches.default.password_file changed"));
  EXPECT_TRUE(
      cistern.WaitForLog("cache default cannot log in to " + redis.address() + ": WRONGPASS"));
  ExpectRefusalBy(cistern, redis.address());
  EXPECT_EQ(redis.Clients().at(0).at("id"), connection);
  ASSERT_THAT(cistern.Call(&AdminRpc::ClearPool), Succeeds());
  EXPECT_THAT(cistern.Get("a"), Misses());

  redis.Command("ACL", "SETUSER", "default", ">hunter2");
  EXPECT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_EQ(PasswordsInForce(cistern), 1);
  EXPECT_THAT(Problems(cistern), FindsNoProblem());
}

TEST_F(PasswordFileTest, OneNodeOfAClusterThatLacksTheNewPasswordKeepsTheOld) {
  const RedisCluster cluster({.shards = 2, .node = {.password = "good"}});
  const CisternProcess cistern(
      OneCache(cluster.url(), cluster.keys() + kLongTimeouts + password_file_));
  ASSERT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
  cluster.node(0).Command("ACL", "SETUSER", "default", ">hunter2");
  ExpectRefusalBy(cistern, cluster.node(1).address());
  ASSERT_THAT(cistern.Call(&AdminRpc::ClearPool), Succeeds());
  EXPECT_THAT(cistern.Get(cluster.KeyOn(cluster.node(1))), Misses());
}

TEST_F(PasswordFileTest, ASentinelsIsTriedToo) {
  const SentinelGroup group({.sentinel = {.password = "good"}});
  const CisternProcess cistern(
      OneCache(group.url(), group.keys(", " + password_file_) + kLongTimeouts));
  ASSERT_THAT(cistern.Get("a"), Misses());
  ExpectRefusalBy(cistern, "and 2 more");
}

TEST(PasswordInUrlTest, AWrongOneFailsTheReloadThatBringsIt) {
  const RedisServer redis({.password = "good"});
  const CisternProcess cistern(OneCache("redis://:good@" + redis.address()));
  cistern.WriteConfig(OneCache("redis://:hunter2@" + redis.address()));
  EXPECT_THAT(
      cistern.Call(&AdminRpc::ReloadConfig),
      FailsWith("REDIS_AUTH_FAILED", AllOf(HasSubstr("in force, but"), HasSubstr("WRONGPASS"))));
  EXPECT_EQ(cistern.Metrics().Sum("cistern_redis_up"), 0);
}

TEST_F(PasswordFileTest, ASilentRedisNeitherFailsAReloadNorHoldsItUp) {
  RedisServer redis({.password = "good"});
  const CisternProcess cistern(OneCache(redis.url(), "connect_timeout: 1h\n" + password_file_));
  redis.Freeze();
  files_.Write("password", "other");
  EXPECT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
}

}  // namespace
}  // namespace cistern::test
