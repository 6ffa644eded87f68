#include "redis/insight/diagnosis.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <future>
#include <string>

#include "redis/client.h"
#include "redis/insight/findings.h"
#include "tests/support/await.h"
#include "tests/support/certificates.h"
#include "tests/support/free_port.h"
#include "tests/support/redis_server.h"
#include "tests/support/wait.h"

namespace cistern::redis {
namespace {

using test::RedisServer;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

// Knows one name, whose first address refuses.
class OneNameResolver final : public Resolver {
 public:
  void Resolve(const std::string& host, Callback done) override {
    if (host != "redis.test" && host != "redis.test.")
      return done(absl::NotFoundError("Host not found"));
    done(std::vector<std::string>{"::1", "127.0.0.1"});
  }
};

Deployment At(std::uint16_t port) { return {.address = {.host = "127.0.0.1", .port = port}}; }

Diagnosis Examine(const Deployment& deployment, Duration timeout = test::kPatience) {
  Runtime runtime(1, {}, std::make_unique<OneNameResolver>());
  const Client client(runtime, "test", deployment,
                      {.connect_timeout = timeout, .command_timeout = timeout});
  return test::Await(runtime.main_loop(), Diagnose(runtime.main_loop(), client.router(), ""));
}

void ExpectFault(const Diagnosis& steps, const std::string& name, const std::string& detail,
                 const std::string& advice) {
  ASSERT_FALSE(steps.empty());
  EXPECT_FALSE(steps.back().ok);
  EXPECT_EQ(steps.back().name, name);
  EXPECT_THAT(steps.back().detail, HasSubstr(detail));
  EXPECT_THAT(steps.back().advice, HasSubstr(advice));
}

auto AllOk() { return Each(Field(&Check::ok, true)); }

TEST(DiagnosisTest, AHealthyServerPassesEveryStep) {
  const test::TestCertificates certificates;
  const RedisServer redis({.password = "secret", .tls = &certificates});
  const Diagnosis steps =
      Examine({.address = {.host = "redis.test", .port = redis.port()},
               .database = 3,
               .credentials = {.password = "secret"},
               .tls = TlsSettings{.ca_file = certificates.ca_file(), .server_name = "localhost"}});
  std::vector<std::string> names;
  for (const Check& step : steps) names.push_back(step.name);
  EXPECT_THAT(names, ElementsAre("resolve", "connect", "tls", "auth", "select", "ping", "role",
                                 "memory", "timeout"));
  EXPECT_THAT(steps, AllOf(AllOk(), Each(Field(&Check::advice, ""))));
}

TEST(DiagnosisTest, UnknownHost) {
  ExpectFault(Examine({.address = {.host = "other.test", .port = 1}}), "resolve", "Host not found",
              "unknown");
}

TEST(DiagnosisTest, Refused) {
  ExpectFault(Examine(At(test::FreePort())), "connect", "refused", "nothing listens");
}

TEST(DiagnosisTest, NoAnswer) {
  RedisServer redis;
  redis.Freeze();
  ExpectFault(Examine(At(redis.port()), std::chrono::seconds(1)), "auth", "no answer", "frozen");
}

TEST(DiagnosisTest, NotRedis) {
  const test::TestCertificates certificates;
  const RedisServer tls_only({.tls = &certificates});
  ExpectFault(Examine(At(tls_only.port())), "auth", "", "rediss://");

  const std::uint16_t port = test::FreePort();
  const test::Process banner(
      {"perl", "-MIO::Socket::INET", "-e",
       "$s = IO::Socket::INET->new(LocalAddr => '127.0.0.1:" + std::to_string(port) +
           "', Listen => 9, ReuseAddr => 1); while ($c = $s->accept) "
           "{ <$c>; print $c \"HTTP/1.1 400 Bad Request\\r\\n\\r\\n\"; push @k, $c }"});
  Diagnosis steps;
  ASSERT_TRUE(
      test::WaitUntil([&] { return (steps = Examine(At(port))).back().name != "connect"; }));
  ExpectFault(steps, "auth", "does not speak the Redis protocol", "not Redis");
}

TEST(DiagnosisTest, AnUntrustedCertificate) {
  const test::TestCertificates certificates;
  const test::TestCertificates other;
  const RedisServer redis({.tls = &certificates});
  Deployment deployment = At(redis.port());
  deployment.tls = {.ca_file = other.ca_file()};
  ExpectFault(Examine(deployment), "tls", "certificate verify failed", "ca_file");
  deployment.tls = {.ca_file = certificates.ca_file(), .server_name = "elsewhere.test"};
  ExpectFault(Examine(deployment), "tls", "mismatch", "server_name");
}

TEST(DiagnosisTest, AnAbsoluteHostNameIsVerifiedWithoutItsDot) {
  const test::TestCertificates certificates;
  const test::Identity named = certificates.Issue("redis.test");
  const RedisServer redis(
      {.arguments = {"--tls-cert-file", named.cert_file, "--tls-key-file", named.key_file},
       .tls = &certificates});
  EXPECT_THAT(Examine({.address = {.host = "redis.test.", .port = redis.port()},
                       .tls = TlsSettings{.ca_file = certificates.ca_file()}}),
              AllOf(AllOk(), Contains(Field(&Check::name, "ping"))));
}

TEST(DiagnosisTest, PasswordMissingWrongOrNotNeeded) {
  const RedisServer guarded({.password = "secret"});
  Deployment deployment = At(guarded.port());
  ExpectFault(Examine(deployment), "auth", "NOAUTH", "missing");
  deployment.credentials.password = "guess";
  ExpectFault(Examine(deployment), "auth", "WRONGPASS", "wrong");
  const RedisServer open;
  deployment.address.port = open.port();
  ExpectFault(Examine(deployment), "auth", "without any password", "not needed");
}

TEST(DiagnosisTest, AclDeniesPingButIntrospectionMayBeDenied) {
  RedisServer redis;
  redis.Command("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@read", "+@write");
  Deployment deployment = At(redis.port());
  deployment.credentials = {.user = "app", .password = "secret"};
  ExpectFault(Examine(deployment), "ping", "NOPERM", "+ping");
  redis.Command("ACL", "SETUSER", "app", "+ping");
  EXPECT_THAT(Examine(deployment),
              AllOf(AllOk(), Contains(Field(&Check::detail, HasSubstr("needs INFO")))));
}

TEST(DiagnosisTest, DatabaseOutOfRange) {
  const RedisServer redis;
  Deployment deployment = At(redis.port());
  deployment.database = 99;
  ExpectFault(Examine(deployment), "select", "out of range", "databases");
}

TEST(DiagnosisTest, MaxClients) {
  RedisServer redis;
  redis.Command("CONFIG", "SET", "maxclients", 1);
  ExpectFault(Examine(At(redis.port())), "auth", "max number of clients", "maxclients");
}

TEST(DiagnosisTest, Loading) {
  SKIP_ON_REDIS_6("setting to answer while it loads a small data set");
  RedisServer redis({.arguments = {"--key-load-delay", "1000",
                                   "--loading-process-events-interval-bytes", "1024"}});
  redis.Command("DEBUG", "POPULATE", 100'000);
  redis.Command("SAVE");
  redis.Restart();
  ExpectFault(Examine(At(redis.port())), "ping", "LOADING", "loading");
}

TEST(DiagnosisTest, BusyScript) {
  RedisServer redis({.arguments = {"--lua-time-limit", "10"}});
  test::RedisClient looping = redis.Connect();
  looping.Send({"EVAL", "while true do end", "0"});
  ASSERT_TRUE(test::WaitUntil([&] { return redis.Command("PING").error(); }));
  ExpectFault(Examine(At(redis.port())), "ping", "BUSY", "SCRIPT KILL");
}

TEST(DiagnosisTest, ReadOnlyReplica) {
  const RedisServer redis(
      {.arguments = {"--replicaof", "127.0.0.1", std::to_string(test::FreePort())}});
  ExpectFault(Examine(At(redis.port())), "role", "replica", "read-only");
}

TEST(DiagnosisTest, TheAdviceOnADemotedPrimarySuitsTheDeployment) {
  const Finding in_cluster = JudgeRole(true, true, {.cluster = ClusterSettings{}});
  EXPECT_TRUE(in_cluster.ok);
  EXPECT_THAT(in_cluster.advice, HasSubstr("failover"));
  const Finding under_sentinel = JudgeRole(true, true, {.sentinel = SentinelSettings{}});
  EXPECT_FALSE(under_sentinel.ok);
  EXPECT_THAT(under_sentinel.advice, HasSubstr("sentinels have yet to name"));
}

TEST(DiagnosisTest, FailedSnapshot) {
  RedisServer redis({.arguments = {"--save", "3600", "1"}});
  redis.Command("PING");  // Once it answers, it has stopped looking for a snapshot to load.
  // The snapshot cannot be renamed over a folder.
  std::filesystem::create_directories(redis.directory().Path("dump.rdb/taken"));
  redis.Command("BGSAVE");
  ASSERT_TRUE(test::WaitUntil([&] { return redis.Info("rdb_last_bgsave_status") == "err"; }));
  ExpectFault(Examine(At(redis.port())), "ping", "MISCONF", "snapshot");
}

TEST(DiagnosisTest, FullUnderNoeviction) {
  RedisServer redis({.arguments = {"--maxmemory", "3mb", "--maxmemory-policy", "noeviction"}});
  for (int key = 0; !redis.Command("SET", key, std::string(1000, 'x')).error();) ++key;
  ExpectFault(Examine(At(redis.port())), "memory", "noeviction", "maxmemory");
}

TEST(DiagnosisTest, WarnsOfAShortTimeoutAndOfNothingToEvict) {
  RedisServer redis({.arguments = {"--timeout", "30", "--maxmemory-policy", "volatile-lru"}});
  const auto warns = [](const char* text) {
    return Contains(Field(&Check::advice, HasSubstr(text)));
  };
  EXPECT_THAT(Examine(At(redis.port())), AllOf(AllOk(), warns("min_evictable_idle"), warns("TTL")));
  redis.Command("SET", "a", "1", "EX", 1000);
  redis.Command("CONFIG", "SET", "timeout", 300);
  EXPECT_THAT(Examine(At(redis.port())), Each(Field(&Check::advice, "")));
}

}  // namespace
}  // namespace cistern::redis
