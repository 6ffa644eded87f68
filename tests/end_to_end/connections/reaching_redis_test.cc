#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

std::string UrlWith(const std::string& credentials, const RedisServer& redis) {
  return "redis://" + credentials + '@' + redis.address();
}

void ExpectToReach(RedisServer& redis, const std::string& url, const std::string& database = "0") {
  SCOPED_TRACE(url);
  const CisternProcess cistern(OneCache(url));
  ASSERT_THAT(cistern.Set("url", url), Succeeds());
  redis.Command("SELECT", database);
  EXPECT_EQ(redis.Command("GET", "url"), url);
  EXPECT_THAT(redis.Clients("cistern:default:shared"), Not(IsEmpty()));
}

TEST(ReachingRedisTest, ByEachFormOfUrl) {
  RedisServer redis;
  ExpectToReach(redis, redis.address());
  ExpectToReach(redis, "valkey://" + redis.address() + "/3", "3");
  ExpectToReach(redis, "redis://localhost:" + std::to_string(redis.port()));
}

TEST(ReachingRedisTest, OverIpv6) {
  RedisServer redis({.listen = Listen::kIpv6});
  ExpectToReach(redis, redis.url());
}

TEST(ReachingRedisTest, OverAUnixSocket) {
  RedisServer redis({.listen = Listen::kUnixSocket});
  ExpectToReach(redis, redis.url() + "?db=5", "5");
}

TEST(ReachingRedisTest, AsANamedUser) {
  RedisServer redis({.password = "other"});
  redis.Command("ACL", "SETUSER", "shop", "on", ">secret", "~*", "+@all");
  ExpectToReach(redis, UrlWith("shop:secret", redis));
}

TEST(ReachingRedisTest, APasswordIsDecodedOnceAndNeverShown) {
  const RedisServer redis({.password = "hush+#@%23"});
  const CisternProcess cistern(OneCache(UrlWith(":hush+%23@%2523", redis)),
                               {.arguments = {"--log-level", "trace"}});
  EXPECT_THAT(cistern.Set("a", "1"), Succeeds());
  EXPECT_THAT(
      cistern.log() + cistern.Metrics().text() + cistern.Call(&AdminRpc::ListPools)->DebugString(),
      Not(HasSubstr("hush")));
}

TEST(ReachingRedisTest, AWrongPasswordIsNamedAsTheCause) {
  RedisServer redis({.password = "right"});
  const CisternProcess cistern(OneCache(UrlWith(":hush", redis)));
  EXPECT_THAT(cistern.Get("a"), FailsWith("REDIS_AUTH_FAILED",
                                          AllOf(HasSubstr("WRONGPASS"), HasSubstr(redis.address()),
                                                Not(HasSubstr("hush")))));
  EXPECT_TRUE(cistern.WaitForLog("WRONGPASS"));
  EXPECT_THAT(cistern.log(), Not(HasSubstr("hush")));

  redis.Command("CONFIG", "SET", "requirepass", "hush");
  EXPECT_TRUE(WaitUntil([&] { return cistern.Get("a").ok(); }));
}

TEST(ReachingRedisTest, AMissingPasswordIsNamedAsTheCause) {
  const RedisServer redis({.password = "secret"});
  EXPECT_THAT(CisternProcess(OneCache(redis.url())).Set("a", std::string(100'000, 'x')),
              FailsWith("REDIS_AUTH_FAILED", HasSubstr("NOAUTH")));
}

TEST(ReachingRedisTest, ANeedlessPasswordIsNamedAsTheCause) {
  const RedisServer redis;
  EXPECT_THAT(CisternProcess(OneCache(UrlWith(":hush", redis))).Get("a"),
              FailsWith("REDIS_AUTH_FAILED", HasSubstr("without any password configured")));
}

TEST(ReachingRedisTest, AMissingDatabaseIsNamedAsTheCause) {
  RedisServer redis;
  EXPECT_THAT(CisternProcess(OneCache(redis.url() + "/99")).Set("a", "1").message,
              HasSubstr("DB index is out of range"));
  EXPECT_EQ(redis.Command("DBSIZE"), 0);
}

TEST(ReachingRedisTest, AServerThatIsNotRedisIsNamedAsTheCause) {
  const RedisServer redis;
  const CisternProcess web_server(OneCache(redis.url()));
  const CisternProcess cistern(OneCache(web_server.metrics_address(), "connect_timeout: 1s"));
  EXPECT_THAT(cistern.Get("a"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr(web_server.metrics_address())));
}

TEST(SeveralCachesTest, AreKeptApart) {
  RedisServer shared;
  RedisServer other;
  const CisternProcess cistern(
      "caches:\n  default: {url: '" + shared.url() + "'}\n  Sessions: {url: '" + shared.url() +
      "/1', allow_commands: [FLUSHDB]}\n  pages: {url: '" + other.url() + "'}\n");
  for (const char* cache : {"default", "Sessions", "pages"}) {
    EXPECT_THAT(cistern.Get("name", cache), Misses());
    EXPECT_THAT(cistern.Set("name", cache, cache), Succeeds());
  }
  EXPECT_THAT(shared.Clients("cistern:Sessions:shared"),
              testing::Contains(testing::Contains(testing::Pair("db", "1"))));
  EXPECT_THAT(cistern.Get("name", "sessions"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_THAT(cistern.Execute({"FLUSHDB"}), FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(cistern.Execute({"FLUSHDB"}, "Sessions"), Succeeds());

  auto stream = cistern.Open(&CacheRpc::BatchStream);
  const std::string read = "operations {get {key: 'name'}}";
  EXPECT_EQ(stream.Ask(read + " cache: 'pages'")->results(0).get().value(), "pages");
  EXPECT_EQ(stream.Ask(read)->results(0).get().value(), "default");

  other.Kill();
  EXPECT_THAT(cistern.Get("name", "pages"), FailsWith("REDIS_UNREACHABLE", HasSubstr("pages")));
  EXPECT_THAT(cistern.Get("name"), Finds("default"));
}

}  // namespace
}  // namespace cistern::test
