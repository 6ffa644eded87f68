#include <gtest/gtest.h>

#include <string>

#include "tests/support/http.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/service/standard_services.h"

namespace cistern::test {
namespace {

class ClientAccessTest : public testing::Test {
 protected:
  std::string Yaml(const std::string& writer_access = "write") const {
    const auto client = [&](const std::string& name, const std::string& access) {
      return "  " + name + ": {token_file: " + files_.Write(name, name + "-secret\r\n") +
             ", caches: {default: " + access + "}}\n";
    };
    return OneCache(redis_.url(), kLongTimeouts,
                    "log_level: trace\nadmin_token_file: " + files_.Write("admin", "admin-secret") +
                        "\nclients:\n" + client("reader", "read") +
                        client("writer", writer_access) + client("scripter", "script")) +
           "  other: {url: '" + redis_.url() + "/1'}\n";
  }
  Client As(const std::string& name) const {
    return cistern_.NewClient({.token = name + "-secret"});
  }

  TempDir files_;
  RedisServer redis_;
  CisternProcess cistern_{Yaml(), {.client = {.admin_token = "admin-secret"}}};
};

TEST_F(ClientAccessTest, EveryPathNeedsAKnownToken) {
  for (const char* token : {"", "wrong", "reader-secre", "reader-secret2", "admin-secret"}) {
    SCOPED_TRACE(token);
    const Client client = cistern_.NewClient({.token = token});
    const auto refused = FailsWith("UNAUTHENTICATED");
    EXPECT_THAT(client.Set("a", "1"), refused);
    EXPECT_THAT(client.Get("a", "no-such-cache"), refused);
    EXPECT_THAT(client.Execute({"PING"}), refused);
    EXPECT_THAT(client.Call(&CacheRpc::GetMany, "keys: 'a'"), refused);
    EXPECT_THAT(client.Call(&CacheRpc::Batch, "operations {get {key: 'a'}}"), refused);
    EXPECT_THAT(client.Open(&CacheRpc::Scan).Read(), refused);
    EXPECT_THAT(client.Open(&CacheRpc::Borrow).Ask("args: 'PING'"), refused);
    EXPECT_THAT(client.Open(&CacheRpc::BatchStream).Ask("operations {get {key: 'a'}}"), refused);
  }
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(ClientAccessTest, TheSchemeMayBeInAnyCase) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Get, "key: 'a'",
                            {.metadata = {{"authorization", "bearer reader-secret"}}}),
              Misses());
}

TEST_F(ClientAccessTest, AReaderCannotWriteByAnyPath) {
  redis_.Command("SET", "a", "1");
  const Client reader = As("reader");
  const auto refused = FailsWith("NOT_ALLOWED", HasSubstr("reader"));
  EXPECT_THAT(reader.Get("a"), Finds("1"));
  EXPECT_THAT(reader.Execute({"STRLEN", "a"}), Replies("reply {integer: 1}"));
  EXPECT_THAT(reader.Set("a", "2"), refused);
  EXPECT_THAT(reader.Execute({"del", "a"}), refused);
  EXPECT_THAT(reader.Call(&CacheRpc::GetAndDelete, "key: 'a'"), refused);
  EXPECT_THAT(reader.Call(&CacheRpc::GetAndExpire, "key: 'a' ttl {seconds: 9}"), refused);
  EXPECT_THAT(reader.Call(&CacheRpc::DeleteMany, "keys: 'a'"), refused);
  const std::string both = "operations {get {key: 'a'}} operations {delete {key: 'a'}}";
  EXPECT_THAT(reader.Call(&CacheRpc::Batch, both)->results(),
              ElementsAre(IsProto("get {found: true value: '1'}"), IsError("NOT_ALLOWED")));
  EXPECT_THAT(reader.Call(&CacheRpc::Batch, both + " atomic: true"), refused);
  EXPECT_EQ(reader.Open(&CacheRpc::BatchStream).Ask(both)->failed_count(), 1);
  EXPECT_THAT(reader.Open(&CacheRpc::Borrow).Ask("args: ['DEL', 'a']"), refused);
  EXPECT_EQ(redis_.Command("GET", "a"), "1");
  EXPECT_EQ(redis_.Command("TTL", "a"), -1);
}

TEST_F(ClientAccessTest, AWriterReachesNeitherScriptsNorOtherDatabases) {
  const Client writer = As("writer");
  EXPECT_THAT(writer.Set("a", "1"), Succeeds());
  for (const std::vector<std::string>& command : {std::vector<std::string>{"EVAL", "return 1", "0"},
                                                  {"EVAL_RO", "return 1", "0"},
                                                  {"MOVE", "a", "1"},
                                                  {"COPY", "a", "b", "DB", "1"}}) {
    EXPECT_THAT(writer.Execute(command), FailsWith("NOT_ALLOWED")) << command[0];
  }
  EXPECT_THAT(writer.Open(&CacheRpc::Borrow).Ask("args: ['SELECT', '1']"), Not(Succeeds()));
  EXPECT_THAT(As("scripter").Execute({"EVAL", "return 1", "0"}), Replies("reply {integer: 1}"));
}

TEST_F(ClientAccessTest, AccessIsForOneCache) {
  const Client client = As("scripter");
  const auto refused = FailsWith("NOT_ALLOWED", HasSubstr("other"));
  EXPECT_THAT(client.Get("a", "other"), refused);
  EXPECT_THAT(client.Execute({"PING"}, "other"), refused);
  EXPECT_THAT(client.Open(&CacheRpc::Scan, "cache: 'other'").Read(), refused);
  EXPECT_THAT(client.Open(&CacheRpc::Borrow).Ask("cache: 'other'"), refused);
  EXPECT_THAT(client.Get("a", "none"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", {{"cache", "other"},
                                                                {"client", "scripter"},
                                                                {"operation", "get"},
                                                                {"outcome", "NOT_ALLOWED"}}),
            1);
}

TEST_F(ClientAccessTest, TheAdminPortTakesOnlyItsOwnToken) {
  EXPECT_THAT(cistern_.Call(&AdminRpc::ListPools), Succeeds());
  for (const char* token : {"", "admin-secreT", "scripter-secret"}) {
    const Client client = cistern_.NewClient({.admin_token = token});
    EXPECT_THAT(client.Call(&AdminRpc::ListPools), FailsWith("UNAUTHENTICATED"));
    EXPECT_THAT(client.Call(&AdminRpc::ReloadConfig), FailsWith("UNAUTHENTICATED"));
  }
}

TEST_F(ClientAccessTest, ProbesNeedNoToken) {
  const Client stranger = cistern_.NewClient();
  EXPECT_EQ(CheckHealth(stranger.channel()), "SERVING");
  EXPECT_EQ(CheckHealth(stranger.admin_channel()), "SERVING");
  EXPECT_EQ(HttpGet(cistern_.metrics_address(), "/readyz").status, 200);
}

TEST_F(ClientAccessTest, AReloadReachesOpenStreams) {
  const Client writer = As("writer");
  auto batches = writer.Open(&CacheRpc::BatchStream);
  auto borrowed = writer.Open(&CacheRpc::Borrow);
  const std::string set = "operations {set {key: 'a' value: '1'}}";
  EXPECT_EQ(batches.Ask(set)->failed_count(), 0);
  EXPECT_THAT(borrowed.Ask("args: ['SET', 'a', '1']"), Succeeds());

  cistern_.WriteConfig(Yaml("read"));
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_THAT(batches.Ask(set)->results(), ElementsAre(IsError("NOT_ALLOWED")));
  EXPECT_THAT(borrowed.Ask("args: ['SET', 'a', '1']"), FailsWith("NOT_ALLOWED"));
}

TEST_F(ClientAccessTest, AScanEndsWhenItsTokenIsWithdrawn) {
  // Far more than flow control lets through to a caller that is not reading.
  redis_.Command("EVAL", "for i = 1, 500 do redis.call('SET', i .. ARGV[1], 1) end", 0,
                 std::string(100'000, 'k'));
  const Client reader = As("reader");
  auto scan = reader.Open(&CacheRpc::Scan, "count: 1");
  ASSERT_THAT(scan.Read(), Succeeds());
  files_.Write("reader", "new-secret");
  ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_THAT(scan.Finish(), FailsWith("UNAUTHENTICATED"));
}

TEST_F(ClientAccessTest, ATokenRotatesWithItsFile) {
  files_.Write("reader", "new-secret\n");
  EXPECT_TRUE(WaitUntil([&] { return As("new").Get("a").ok(); }));
  EXPECT_THAT(As("reader").Get("a"), FailsWith("UNAUTHENTICATED"));
}

TEST_F(ClientAccessTest, NoTokenIsEverShown) {
  const std::string message = As("unknown").Get("a").message;
  EXPECT_THAT(As("writer").Set("a", "1"), Succeeds());
  files_.Write("writer", "new-secret");
  const std::string report = cistern_.Call(&AdminRpc::ReloadConfig)->DebugString();
  EXPECT_THAT(message + report + cistern_.log() + cistern_.Metrics().text(),
              Not(HasSubstr("-secret")));
}

}  // namespace
}  // namespace cistern::test
