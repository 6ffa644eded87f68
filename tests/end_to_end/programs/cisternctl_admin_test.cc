#include <string>

#include "tests/end_to_end/programs/printed.h"
#include "tests/support/certificates.h"
#include "tests/support/free_port.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

using testing::ContainsRegex;
using CtlAdminTest = ServiceFixture;

TEST_F(CtlAdminTest, PoolsShowsABorrow) {
  ASSERT_TRUE(cistern_.Execute({"BLPOP", "list", "0.01"}).ok());
  EXPECT_THAT(cistern_.Ctl({"pools"}), Prints(ContainsRegex("default +" + redis_.address() +
                                                            " +exclusive +0 +1 +64 +0 +1 ")));
  EXPECT_THAT(cistern_.Ctl({"pools", "--lane", "exclusive", "--json"}),
              Prints(AllOf(HasSubstr(R"("borrowed_count":1,)"), Not(HasSubstr("shared")))));
}

TEST_F(CtlAdminTest, WatchesAndTopsForACountOfFrames) {
  ASSERT_TRUE(cistern_.Set("a", "1").ok());
  EXPECT_THAT(cistern_.Ctl({"pools", "--watch", "--interval", "10ms", "--count", "2", "--json"}),
              Prints(testing::MatchesRegex("(\\{[^\n]*\"pools\"[^\n]*\\}\n){2}")));
  EXPECT_THAT(
      cistern_.Ctl({"top", "--interval", "10ms", "--count", "2"}),
      Prints(ContainsRegex("BORROW/S.*BORROW/S.*shared +[0-9]+ +[0-9]+ +64 +0 +[0-9]+\\.")));
}

TEST_F(CtlAdminTest, FindsAndClosesAHeldConnection) {
  auto stream = cistern_.Open(&CacheRpc::Borrow);
  const std::string id = std::to_string(stream.Ask("args: 'PING'")->connection_id());
  EXPECT_THAT(cistern_.Ctl({"connections"}),
              Prints(ContainsRegex(id + " +default .* exclusive +allocated .*Borrow")));
  EXPECT_THAT(cistern_.Ctl({"--all", "invalidate", id}),
              Complains(HasSubstr("own connections"), 2));
  EXPECT_THAT(cistern_.Ctl({"invalidate", id}), Prints(HasSubstr("closed connection " + id)));
  EXPECT_FALSE(stream.Ask("args: 'PING'").ok());
}

TEST_F(CtlAdminTest, SteersAPool) {
  ASSERT_TRUE(cistern_.Execute({"BLPOP", "list", "0.01"}).ok());
  const auto run = [&](std::vector<std::string> words) {
    words.emplace_back("--lane=exclusive");
    return cistern_.Ctl(words);
  };
  EXPECT_THAT(run({"add", "2"}), Prints("added 2 connections\n"));
  EXPECT_THAT(run({"evict"}), Prints("tested 3 connections; closed 0; reclaimed 0 abandoned\n"));
  EXPECT_THAT(run({"clear"}), Prints("closed 3 connections; 0 more will close on return\n"));
  EXPECT_THAT(run({"suspend"}), Prints(HasSubstr("exclusive (suspended)")));
  EXPECT_THAT(run({"resume"}), Prints(AllOf(HasSubstr("exclusive"), Not(HasSubstr("suspended")))));
}

TEST_F(CtlAdminTest, ChangesSettings) {
  EXPECT_THAT(cistern_.Ctl({"config", "set", "maxWait=1500ms", "max_lifetime", "-1"}),
              Prints(ContainsRegex("max_wait +1.5s +overridden\nmax_lifetime +-1 +overridden\n")));
  EXPECT_THAT(cistern_.Ctl({"config", "get"}),
              Prints(ContainsRegex("max_wait +1.5s +overridden\nlifo +true +configuration\n")));
  EXPECT_THAT(cistern_.Ctl({"config", "set", "min_idle_per_key=-7"}),
              Complains(ContainsRegex("INVALID_REQUEST: .*min_idle_per_key"), 3));
}

TEST_F(CtlAdminTest, ConfigGetNamesTheCachesThatDiffer) {
  cistern_.WriteConfig("caches:\n  a: {url: '" + redis_.url() +
                       "', pool: {max_total_per_key: 4}}\n  b: {url: '" + redis_.url() + "/1'}\n");
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  ASSERT_THAT(cistern_.Ctl({"--cache", "b", "config", "set", "lifo=false"}), Prints(testing::_));
  EXPECT_THAT(cistern_.Ctl({"config", "get", "max_total_per_key", "lifo", "max_total"}),
              Prints(ContainsRegex("top-level.*max_total_per_key +64 +configuration +a=4\n"
                                   "lifo +true +configuration +b=false\n"
                                   "max_total +-1 +configuration[ -]*\n")));
  EXPECT_THAT(cistern_.Ctl({"--cache", "a", "config", "get", "max_total_per_key"}),
              Prints(AllOf(ContainsRegex("max_total_per_key +4 "), Not(HasSubstr("top-level")))));
}

TEST_F(CtlAdminTest, DoctorExitsWithOneAndAdvises) {
  EXPECT_THAT(cistern_.Ctl({"doctor"}), Prints(ContainsRegex("ping +ok")));
  redis_.Kill();
  EXPECT_THAT(cistern_.Ctl({"doctor"}),
              Prints(ContainsRegex("connect +FAILED .*refused.*What to do:"), 1));
}

TEST_F(CtlAdminTest, ShowsAndChangesTheProcess) {
  EXPECT_THAT(cistern_.Ctl({"info"}),
              Prints(ContainsRegex("default +standalone +0 +off +" + redis_.address())));
  EXPECT_THAT(cistern_.Ctl({"log-level", "debug"}),
              Prints("the log level is debug; it was info\n"));
  EXPECT_THAT(cistern_.Ctl({"reload"}), Prints("nothing changed\n"));
  cistern_.WriteConfig("cahces: {}\n");
  EXPECT_THAT(cistern_.Ctl({"reload"}), Complains(HasSubstr("cahces"), 3));
}

TEST_F(CtlAdminTest, AllReachesTheReplicasThatAnswer) {
  const CisternProcess second(OneCache(redis_.url()));
  const std::string closed = "127.0.0.1:" + std::to_string(FreePort());
  const std::string replicas =
      "--admin-address=" + closed + "," + cistern_.admin_address() + "," + second.admin_address();

  const ProcessResult result = cistern_.Ctl({"--all", replicas, "config", "set", "lifo=false"});
  EXPECT_THAT(
      result,
      Prints(AllOf(HasSubstr(cistern_.admin_address()), HasSubstr(second.admin_address())), 3));
  EXPECT_THAT(result.err, HasSubstr(closed + " failed: UNAVAILABLE"));
  EXPECT_THAT(cistern_.Ctl({"config", "get", "lifo"}), Prints(HasSubstr("false")));
  EXPECT_THAT(second.Ctl({"config", "get", "lifo"}), Prints(HasSubstr("false")));
  EXPECT_THAT(cistern_.Ctl({"--all", replicas, "--json", "pools"}),
              Prints(AllOf(HasSubstr(R"([{"address":")" + closed + R"(","error":{"code":14,)"),
                           HasSubstr(second.admin_address() + R"(","instance":)")),
                     3));
}

TEST(CtlNearCacheTest, ShowsHitsAndHotKeysThenClears) {
  RedisServer redis;
  redis.Command("SET", "hot\x1b", "1");
  const CisternProcess cistern(OneCache(redis.url(), "near_cache: {max_bytes: 1MiB}"));
  EXPECT_TRUE(WaitUntil([&] {
    for (int i = 0; i < 200; ++i) cistern.Get("hot\x1b");
    return testing::Value(cistern.Ctl({"hot-keys"}).out, HasSubstr(R"("hot\x1b")"));
  }));
  EXPECT_TRUE(WaitUntil([&] {
    cistern.Get("hot\x1b");
    return testing::Value(cistern.Ctl({"near-cache", "stats"}).out,
                          ContainsRegex("default +adaptive +1 +none .* 1MiB .* yes"));
  }));
  EXPECT_THAT(cistern.Ctl({"near-cache", "clear"}), Prints("dropped 1 key from memory\n"));
}

TEST(CtlSecurityTest, ShowsCertificatesAndEachPortsToken) {
  const RedisServer redis;
  const TestCertificates certificates;
  const Identity server = certificates.Issue("cistern.test");
  const Identity client = certificates.Issue("operator");
  const TempDir tokens;
  const std::string data_token = tokens.Write("data", "data-token-0123456789\n");
  const std::string admin_token = tokens.Write("admin", "admin-token-0123456789\n");
  const CisternProcess cistern(OneCache(
      redis.url(), kLongTimeouts,
      "tls: {cert_file: " + server.cert_file + ", key_file: " + server.key_file +
          ", client_ca_file: " + certificates.ca_file() + "}\nadmin_token_file: " + admin_token +
          "\nclients: {app: {token_file: " + data_token + ", caches: {default: write}}}"));

  const std::map<std::string, std::string> variables = {
      {"CISTERNCTL_CA_FILE", certificates.ca_file()}, {"CISTERNCTL_SERVER_NAME", "cistern.test"},
      {"CISTERNCTL_CERT_FILE", client.cert_file},     {"CISTERNCTL_KEY_FILE", client.key_file},
      {"CISTERNCTL_TOKEN_FILE", data_token},          {"CISTERNCTL_ADMIN_TOKEN_FILE", admin_token}};
  const auto run = [&](const std::vector<std::string>& words) {
    return cistern.Ctl(words, {.environment = variables});
  };
  EXPECT_THAT(run({"set", "a", "1"}), Prints("OK\n"));
  EXPECT_THAT(run({"--all", "pools"}), Prints(HasSubstr("shared")));
  EXPECT_THAT(run({"--token-file", admin_token, "get", "a"}),
              Complains(HasSubstr("UNAUTHENTICATED"), 3));
  EXPECT_THAT(run({"--server-name", "other.test", "get", "a"}),
              Complains(HasSubstr("--server-name"), 3));
  EXPECT_THAT(cistern.Ctl({"get", "a"}), Complains(HasSubstr("--ca-file"), 3));
}

}  // namespace
}  // namespace cistern::test
