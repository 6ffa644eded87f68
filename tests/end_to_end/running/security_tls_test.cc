#include <gtest/gtest.h>

#include <string>

#include "tests/end_to_end/running/steady_load.h"
#include "tests/support/certificates.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// A handshake failed, so the call never reached Cistern.
MATCHER(IsTurnedAway, "") { return arg.code == grpc::UNAVAILABLE && arg.reason.empty(); }

class PortTlsTest : public testing::Test {
 protected:
  PortTlsTest() {
    Install("cert", authority_.server().cert_file);
    Install("key", authority_.server().key_file);
    Install("ca", authority_.ca_file());
  }

  void Install(const char* name, const std::string& source) {
    files_.Write(name, ReadFile(source));
  }
  std::string Yaml(bool mutual, const std::string& more = "") const {
    return OneCache(redis_.url(), kLongTimeouts,
                    "tls: {cert_file: " + files_.Path("cert") +
                        ", key_file: " + files_.Path("key") +
                        (mutual ? ", client_ca_file: " + files_.Path("ca") : "") + "}\n" + more);
  }

  TestCertificates authority_;
  TestCertificates other_authority_;
  const ClientOptions trusting_{.ca_file = authority_.ca_file()};
  TempDir files_;
  RedisServer redis_;
};

TEST_F(PortTlsTest, BothPortsSpeakOnlyTls) {
  const CisternProcess cistern(Yaml(false), {.client = trusting_});
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_THAT(cistern.Call(&AdminRpc::ListPools), Succeeds());
  EXPECT_THAT(cistern.NewClient().Get("a"), IsTurnedAway());
  EXPECT_THAT(cistern.NewClient().Call(&AdminRpc::ListPools), IsTurnedAway());
}

TEST_F(PortTlsTest, ACertificateNamesItsClient) {
  const CisternProcess cistern(Yaml(true, R"(clients:
  shop: {certificate_name: shop.test, caches: {default: write}}
  audit: {certificate_name: 'spiffe://test/audit', caches: {default: read}})"));
  const auto with = [&](const Identity& identity) {
    return cistern.NewClient({.ca_file = authority_.ca_file(), .identity = identity});
  };
  EXPECT_THAT(with(authority_.Issue("shop.test")).Set("a", "1"), Succeeds());
  EXPECT_THAT(with(authority_.Issue("pod-1", "URI:spiffe://test/audit")).Set("a", "2"),
              FailsWith("NOT_ALLOWED", HasSubstr("audit")));
  EXPECT_THAT(with(authority_.Issue("stranger")).Get("a"),
              FailsWith("UNAUTHENTICATED", HasSubstr("stranger")));
  EXPECT_THAT(with(other_authority_.Issue("shop.test")).Get("a"), IsTurnedAway());
  EXPECT_THAT(with({}).Get("a"), IsTurnedAway());
  EXPECT_THAT(with({}).Call(&AdminRpc::ListPools), IsTurnedAway());
}

TEST_F(PortTlsTest, TheCertificateRotatesOneFileAtATime) {
  const CisternProcess cistern(Yaml(false), {.client = trusting_});
  const SteadyLoad load([&] { return cistern.Get("a"); });
  load.AwaitProgress();

  Install("cert", other_authority_.server().cert_file);
  ASSERT_TRUE(cistern.WaitForLog("tls.key_file: cannot use"));
  // Longer than gRPC takes to look at its files again.
  EXPECT_FALSE(WaitUntil([&] { return !cistern.NewClient(trusting_).Get("a").ok(); },
                         std::chrono::milliseconds(1500)));

  Install("key", other_authority_.server().key_file);
  const ClientOptions renewed{.ca_file = other_authority_.ca_file()};
  EXPECT_TRUE(WaitUntil([&] { return cistern.NewClient(renewed).Get("a").ok(); }));
  EXPECT_TRUE(
      WaitUntil([&] { return cistern.NewClient(renewed).Call(&AdminRpc::ListPools).ok(); }));
  load.AwaitProgress();
}

TEST_F(PortTlsTest, TheClientAuthorityRotates) {
  const CisternProcess cistern(Yaml(true));
  const ClientOptions before{.ca_file = authority_.ca_file(), .identity = authority_.Issue("a")};
  const ClientOptions after{.ca_file = authority_.ca_file(),
                            .identity = other_authority_.Issue("b")};
  EXPECT_THAT(cistern.NewClient(before).Get("a"), Misses());
  Install("ca", other_authority_.ca_file());
  EXPECT_TRUE(WaitUntil([&] { return cistern.NewClient(after).Get("a").ok(); }));
  EXPECT_THAT(cistern.NewClient(before).Get("a"), IsTurnedAway());
}

TEST_F(PortTlsTest, AKeyOfAnotherCertificateIsABadConfiguration) {
  Install("key", other_authority_.server().key_file);
  const ProcessResult result = RunProcess(
      {BuiltProgram("cistern"), "--check-config", "--config", files_.Write("yaml", Yaml(false))});
  EXPECT_EQ(result.exit_status, 2);
  EXPECT_THAT(result.err, AllOf(HasSubstr("tls.key_file"), HasSubstr("mismatch")));
}

class RedisTlsTest : public testing::Test {
 protected:
  static std::string Yaml(const RedisServer& redis, const std::string& tls) {
    return OneCache("rediss://" + redis.address(), kLongTimeouts + ("tls: {" + tls + "}"));
  }

  TestCertificates authority_;
  const std::string trust_ = "ca_file: " + authority_.ca_file();
};

TEST_F(RedisTlsTest, TheAuthorityAndTheHostNameAreVerified) {
  const RedisServer redis({.tls = &authority_});
  const std::string large(1 << 20, 'x');
  const CisternProcess good(Yaml(redis, trust_));
  EXPECT_THAT(good.Set("a", large), Succeeds());
  EXPECT_THAT(good.Get("a"), Finds(large));
  EXPECT_THAT(CisternProcess(Yaml(redis, trust_ + ", server_name: localhost")).Get("b"), Misses());
  EXPECT_THAT(CisternProcess(Yaml(redis, trust_ + ", server_name: other.test")).Get("b"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr("mismatch")));
  EXPECT_THAT(CisternProcess(OneCache("rediss://" + redis.address(), kLongTimeouts)).Get("b"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr("certificate")));
}

TEST_F(RedisTlsTest, AnAddressThatTheCertificateLacksIsRefused) {
  const Identity elsewhere = authority_.Issue("elsewhere.test");
  RedisServer redis({.tls = &authority_});
  ASSERT_EQ(redis.Command("CONFIG", "SET", "tls-cert-file", elsewhere.cert_file, "tls-key-file",
                          elsewhere.key_file),
            "OK");
  EXPECT_THAT(CisternProcess(Yaml(redis, trust_)).Get("a"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr("mismatch")));
}

TEST_F(RedisTlsTest, TheClientCertificateIsShownAndRotates) {
  const RedisServer redis({.arguments = {"--tls-auth-clients", "yes"}, .tls = &authority_});
  const TempDir files;
  const auto install = [&](const Identity& identity) {
    return ", cert_file: " + files.Write("cert", ReadFile(identity.cert_file)) +
           ", key_file: " + files.Write("key", ReadFile(identity.key_file));
  };
  const CisternProcess cistern(Yaml(redis, trust_ + install(TestCertificates().Issue("stranger"))));
  EXPECT_THAT(cistern.Get("a"), FailsWith("REDIS_UNREACHABLE"));
  install(authority_.Issue("cistern"));
  EXPECT_TRUE(WaitUntil([&] { return cistern.Get("a").ok(); }));
}

TEST_F(RedisTlsTest, AKeyOfAnotherTypeFailsTheReloadAndTheOldPairStays) {
  RedisServer redis({.arguments = {"--tls-auth-clients", "yes"}, .tls = &authority_});
  const Identity identity = authority_.Issue("cistern");
  const CisternProcess cistern(Yaml(
      redis, trust_ + ", cert_file: " + identity.cert_file + ", key_file: " + identity.key_file));
  ASSERT_THAT(cistern.Get("a"), Misses());

  ASSERT_EQ(RunProcess({"openssl", "genpkey", "-algorithm", "ed25519", "-out", identity.key_file})
                .exit_status,
            0);
  EXPECT_THAT(cistern.Ctl({"reload"}).err, HasSubstr("key type mismatch"));
  ASSERT_THAT(cistern.Call(&AdminRpc::ClearPool), Succeeds());
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(cistern.Ctl({"doctor"}).exit_status, 0);
}

TEST(PasswordRotationTest, NoCallFails) {
  RedisServer redis;
  redis.Command("ACL", "SETUSER", "app", "on", ">old", "~*", "+@all");
  const TempDir files;
  const CisternProcess cistern(
      OneCache("redis://app:@" + redis.address(),
               kLongTimeouts + ("password_file: " + files.Write("password", "old\n"))));
  const SteadyLoad load([&] { return cistern.Get("a"); });
  load.AwaitProgress();

  redis.Command("ACL", "SETUSER", "app", ">new");
  files.Write("password", "new\n");
  redis.Command("ACL", "SETUSER", "app", "<old");
  EXPECT_NE(redis.Command("CLIENT", "KILL", "USER", "app"), 0);
  load.AwaitProgress();
}

}  // namespace
}  // namespace cistern::test
