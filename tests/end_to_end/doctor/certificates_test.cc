// A certificate's dates are checked and shown, and a good certificate is not refused.

#include <chrono>
#include <csignal>
#include <ctime>
#include <string>
#include <vector>

#include "tests/end_to_end/doctor/verdicts.h"
#include "tests/support/sentinel_group.h"

namespace cistern::test {
namespace {

constexpr std::time_t kDay = std::time_t{24} * 60 * 60;
constexpr std::time_t kStartOf2020 = 1'577'836'800;
constexpr std::time_t kStartOf2100 = 4'102'444'800;
constexpr char kExpiredIn2020[] = "expired on 2020-01-01 00:00:00 UTC";

double ExpiryOf(const CisternProcess& cistern, const std::string& use, const std::string& cache) {
  return cistern.Metrics().Sum("cistern_certificate_expiry_timestamp_seconds",
                               {{"use", use}, {"cache", cache}});
}

class CertificatesTest : public testing::Test {
 protected:
  // Writes the file `name`, with `source` as it would be if it ended at `until`.
  std::string Dated(const std::string& name, const std::string& source, std::time_t until) const {
    return files_.Write(name, authority_.Redated(source, 0, until));
  }
  std::string Own(std::time_t until) const {
    return "cert_file: " + Dated("cert", authority_.server().cert_file, until) +
           ", key_file: " + authority_.server().key_file;
  }
  // On a busy machine one may expire before it is read, and then another is tried.
  bool InstallsOneAboutToExpire(const CisternProcess& cistern, const std::string& use,
                                const std::string& cache) const {
    return WaitUntil([&] {
      const std::time_t soon = std::time(nullptr) + 2;
      Own(soon);
      cistern.Signal(SIGHUP);
      return WaitUntil([&] { return ExpiryOf(cistern, use, cache) == static_cast<double>(soon); },
                       std::chrono::seconds(2));
    });
  }
  ProcessResult Check(const std::string& yaml) const {
    return RunProcess(
        {BuiltProgram("cistern"), "--check-config", "--config", files_.Write("yaml", yaml)});
  }
  ProcessResult CtlOverTls(const CisternProcess& cistern, std::vector<std::string> words) const {
    words.insert(words.end(), {"--ca-file", authority_.ca_file()});
    return cistern.Ctl(words);
  }

  const std::time_t now_ = std::time(nullptr);
  TestCertificates authority_;
  const std::string trust_ = "ca_file: " + authority_.ca_file();
  TempDir files_;
};

TEST_F(CertificatesTest, EveryFileIsRefusedWithItsDate) {
  const std::string old_authority = Dated("ca", authority_.ca_file(), kStartOf2020);
  const auto ports = [](const std::string& tls) {
    return OneCache("redis://127.0.0.1", "", "tls: {" + tls + "}");
  };
  const auto redis = [](const std::string& tls) {
    return OneCache("redis://127.0.0.1", "tls: {" + tls + "}");
  };
  const auto sentinel = [](const std::string& tls) {
    return OneCache("redis://127.0.0.1",
                    "sentinel: {master: m, nodes: ['127.0.0.1:1'], tls: {" + tls + "}}");
  };
  const auto refused = Complains(HasSubstr(kExpiredIn2020), 2);
  EXPECT_THAT(Check(ports(Own(kStartOf2020))), refused);
  EXPECT_THAT(Check(redis(Own(kStartOf2020))), refused);
  EXPECT_THAT(Check(sentinel(Own(kStartOf2020))), refused);
  EXPECT_THAT(Check(ports(Own(kStartOf2100) + ", client_ca_file: " + old_authority)), refused);
  EXPECT_THAT(Check(redis("ca_file: " + old_authority)), refused);
  EXPECT_THAT(Check(sentinel("ca_file: " + old_authority)), refused);

  const std::string early = ports(Own(kStartOf2100));
  files_.Write(
      "cert", authority_.Redated(authority_.server().cert_file, kStartOf2100, kStartOf2100 + kDay));
  EXPECT_THAT(Check(early), Complains(HasSubstr("not valid before 2100-01-01"), 2));
}

TEST_F(CertificatesTest, AChainEndsWithItsIssuerAndABundleWithItsLastAuthority) {
  const TestCertificates issuer = authority_.Intermediate();
  const std::string leaf = ReadFile(issuer.server().cert_file);
  const std::string old_root = authority_.Redated(authority_.ca_file(), 0, kStartOf2020);
  const auto check = [&](const std::string& chain) {
    return Check(OneCache("redis://127.0.0.1", "",
                          "tls: {cert_file: " + files_.Write("chain", chain) +
                              ", key_file: " + issuer.server().key_file + ", client_ca_file: " +
                              files_.Write("bundle", old_root + ReadFile(authority_.ca_file())) +
                              "}"));
  };
  EXPECT_THAT(
      check(leaf + authority_.Redated(issuer.ca_file(), 0, kStartOf2020)),
      Complains(HasSubstr(std::string("CN=Cistern test intermediate ") + kExpiredIn2020), 2));
  EXPECT_THAT(check(leaf + ReadFile(issuer.ca_file()) + old_root),
              Prints("the configuration is valid\n"));
}

TEST_F(CertificatesTest, AnExpiredOneDoesNotReplaceThePortsCertificate) {
  const RedisServer redis;
  const ClientOptions trusting{.ca_file = authority_.ca_file()};
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts, "tls: {" + Own(now_ + 15 * kDay) + "}"),
      {.client = trusting});
  EXPECT_THAT(CtlOverTls(cistern, {"doctor", "--failures"}), FindsNoProblem());

  Own(kStartOf2020);
  EXPECT_THAT(CtlOverTls(cistern, {"reload"}), Complains(HasSubstr(kExpiredIn2020), 3));
  EXPECT_EQ(ExpiryOf(cistern, "server", ""), now_ + 15 * kDay);
  EXPECT_THAT(cistern.NewClient(trusting).Get("a"), Misses());
  EXPECT_THAT(cistern.Ctl({"get", "a", "--cert-file", files_.Path("cert"), "--key-file",
                           authority_.server().key_file}),
              Complains(HasSubstr(kExpiredIn2020), 2));

  Own(now_ + 13 * kDay);
  ASSERT_THAT(cistern.Call(&AdminRpc::ReloadConfig), Succeeds());
  EXPECT_EQ(ExpiryOf(cistern, "server", ""), now_ + 13 * kDay);
  EXPECT_THAT(CtlOverTls(cistern, {"doctor", "--failures"}),
              WarnsAt("certificate", "server .*CN=localhost expires on"));
}

TEST_F(CertificatesTest, AnExpiredOneDoesNotReplaceTheCertificateForRedis) {
  const RedisServer redis({.arguments = {"--tls-auth-clients", "yes"}, .tls = &authority_});
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts + ("tls: {" + trust_ + ", " + Own(kStartOf2100) + "}")));
  ASSERT_THAT(cistern.Get("a"), Misses());
  Own(kStartOf2020);
  EXPECT_THAT(cistern.Ctl({"reload"}), Complains(HasSubstr(kExpiredIn2020), 3));
  ASSERT_THAT(cistern.Call(&AdminRpc::ClearPool), Succeeds());
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(ExpiryOf(cistern, "redis_client", "default"), kStartOf2100);
}

TEST_F(CertificatesTest, DoctorFailsOnceOneInUseHasExpired) {
  const RedisServer redis({.tls = &authority_});
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts + ("tls: {" + trust_ + ", " + Own(kStartOf2100) + "}")));
  ASSERT_TRUE(InstallsOneAboutToExpire(cistern, "redis_client", "default"));
  ASSERT_TRUE(WaitUntil([&] { return !cistern.Call(&AdminRpc::Diagnose)->ok(); }));
  EXPECT_THAT(Problems(cistern), FailsAt("certificate", "redis_client .* expired on"));
}

TEST_F(CertificatesTest, DoctorNamesThePortsExpiredCertificateThatKeepsItOut) {
  const RedisServer redis;
  const CisternProcess cistern(
      OneCache(redis.url(), "",
               "tls: {client_ca_file: " + authority_.ca_file() + ", " + Own(kStartOf2100) + "}"));
  ASSERT_TRUE(InstallsOneAboutToExpire(cistern, "server", ""));
  const Identity& caller = authority_.server();
  const auto names_it = Complains(HasSubstr("the certificate CN=localhost expired on"), 3);
  ProcessResult result;
  EXPECT_TRUE(WaitUntil([&] {
    result = CtlOverTls(cistern,
                        {"doctor", "--cert-file", caller.cert_file, "--key-file", caller.key_file});
    return testing::Matches(names_it)(result);
  })) << result;
}

TEST_F(CertificatesTest, TheOneThatRedisShowsIsWatchedAndNamedWhenItHasExpired) {
  RedisServer redis({.tls = &authority_});
  const CisternProcess cistern(OneCache(redis.url(), kLongTimeouts + ("tls: {" + trust_ + "}")));
  ASSERT_THAT(cistern.Get("a"), Misses());
  EXPECT_THAT(Problems(cistern), WarnsAt("certificate", "redis_server " + redis.address()));

  ASSERT_EQ(redis.Command("CONFIG", "SET", "tls-cert-file",
                          Dated("old", authority_.server().cert_file, kStartOf2020)),
            "OK");
  EXPECT_THAT(Problems(cistern),
              FailsAt("tls", std::string(kExpiredIn2020) + ".*renew that certificate"));
  ASSERT_THAT(cistern.Call(&AdminRpc::GetServerInfo), Succeeds());
  EXPECT_EQ(ExpiryOf(cistern, "redis_server", "default"), kStartOf2020);
}

TEST_F(CertificatesTest, TheGaugeHasEveryUse) {
  const SentinelGroup group({.node = {.tls = &authority_}, .sentinel = {.tls = &authority_}});
  const std::string own = Own(kStartOf2100);
  const std::string authority = Dated("ca", authority_.ca_file(), kStartOf2100 + kDay);
  const CisternProcess cistern(
      OneCache(group.url(),
               group.keys() + kLongTimeouts + "tls: {ca_file: " + authority + ", " + own + "}",
               "tls: {client_ca_file: " + authority + ", " + own + "}"),
      {.client = {.ca_file = authority, .identity = authority_.server()}});
  ASSERT_THAT(cistern.Get("a"), Misses());
  EXPECT_EQ(ExpiryOf(cistern, "server", ""), kStartOf2100);
  EXPECT_EQ(ExpiryOf(cistern, "client_ca", ""), kStartOf2100 + kDay);
  for (const std::string peer : {"redis", "sentinel"}) {
    EXPECT_EQ(ExpiryOf(cistern, peer + "_client", "default"), kStartOf2100);
    EXPECT_EQ(ExpiryOf(cistern, peer + "_ca", "default"), kStartOf2100 + kDay);
    EXPECT_NEAR(ExpiryOf(cistern, peer + "_server", "default"),
                static_cast<double>(now_ + 2 * kDay), 600);
  }
}

TEST_F(CertificatesTest, AnAuthorityThatDidNotSignForRedisFailsTheReload) {
  const RedisServer redis({.tls = &authority_});
  const std::string file = files_.Write("ca", ReadFile(authority_.ca_file()));
  const CisternProcess cistern(
      OneCache(redis.url(), kLongTimeouts + ("tls: {ca_file: " + file + "}")));
  ASSERT_THAT(cistern.Get("a"), Misses());
  files_.Write("ca", ReadFile(TestCertificates().ca_file()));
  EXPECT_THAT(cistern.Ctl({"reload"}), Complains(HasSubstr("certificate verify failed"), 3));
  EXPECT_EQ(cistern.Metrics().Sum("cistern_redis_up"), 0);
  EXPECT_THAT(cistern.Get("a"), Misses());
}

TEST_F(CertificatesTest, AnAuthorityForServersVouchesForNoCaller) {
  const TestCertificates issuer = authority_.Intermediate("serverAuth");
  const Identity caller = issuer.Issue("caller");
  const RedisServer redis;
  for (const std::string& root : {std::string(), ReadFile(authority_.ca_file())}) {
    const std::string bundle = files_.Write("bundle", root + ReadFile(issuer.ca_file()));
    const CisternProcess cistern(OneCache(
        redis.url(), "", "tls: {" + Own(kStartOf2100) + ", client_ca_file: " + bundle + "}"));
    EXPECT_THAT(CtlOverTls(cistern, {"get", "a", "--cert-file", caller.cert_file, "--key-file",
                                     caller.key_file}),
                Complains(HasSubstr("UNAVAILABLE"), 3));
  }
}

TEST_F(CertificatesTest, TheGaugeShowsTheFirstClientAuthorityToEndWithNoSuccessor) {
  const TestCertificates other = authority_.Intermediate();
  const std::string bundle = authority_.Redated(authority_.ca_file(), 0, now_ + kDay) +
                             authority_.Redated(authority_.ca_file(), 0, kStartOf2100) +
                             authority_.Redated(other.ca_file(), 0, now_ + 2 * kDay);
  const RedisServer redis;
  const CisternProcess cistern(OneCache(
      redis.url(), "",
      "tls: {" + Own(kStartOf2100) + ", client_ca_file: " + files_.Write("bundle", bundle) + "}"));
  EXPECT_EQ(ExpiryOf(cistern, "client_ca", ""), now_ + 2 * kDay);
}

TEST_F(CertificatesTest, OneCachesExpiredFileStopsNeitherAStartNorAReload) {
  const RedisServer plain;
  const RedisServer secure({.tls = &authority_});
  const CisternProcess cistern(
      OneCache(plain.url(), kLongTimeouts) + "  old: {url: '" + secure.url() +
      "', tls: {ca_file: " + Dated("ca", authority_.ca_file(), kStartOf2020) + "}}\n");
  EXPECT_TRUE(cistern.WaitForLog(kExpiredIn2020));
  EXPECT_THAT(cistern.Get("a"), Misses());
  EXPECT_THAT(cistern.Get("a", "old"), FailsWith("REDIS_UNREACHABLE", HasSubstr("expired")));
  cistern.Signal(SIGHUP);
  EXPECT_TRUE(cistern.WaitForLog("configuration reloaded"));
  EXPECT_THAT(Problems(cistern), FailsAt("certificate", kExpiredIn2020));
}

TEST_F(CertificatesTest, AnIntermediateAloneAndATrailingDotAreGoodEverywhere) {
  const TestCertificates issuer = authority_.Intermediate();
  const RedisServer redis({.tls = &issuer});
  const CisternProcess cistern(OneCache(
      redis.url(),
      kLongTimeouts + ("tls: {server_name: localhost., ca_file: " + issuer.ca_file() + "}"),
      "tls: {cert_file: " + issuer.server().cert_file + ", key_file: " + issuer.server().key_file +
          ", client_ca_file: " + issuer.ca_file() + "}"));
  const auto set_as = [&](const Identity& caller) {
    return cistern.Ctl({"set", "a", "1", "--ca-file", issuer.ca_file(), "--server-name",
                        "localhost.", "--cert-file", caller.cert_file, "--key-file",
                        caller.key_file});
  };
  EXPECT_THAT(set_as(issuer.Issue("caller")), Prints(testing::_));
  // To trust an intermediate is not to trust its root.
  EXPECT_THAT(set_as(authority_.Issue("caller")), Complains(HasSubstr("UNAVAILABLE"), 3));
  const RedisServer of_the_root({.tls = &authority_});
  EXPECT_THAT(CisternProcess(OneCache(of_the_root.url(),
                                      kLongTimeouts + ("tls: {ca_file: " + issuer.ca_file() + "}")))
                  .Get("a"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr("certificate verify failed")));
}

}  // namespace
}  // namespace cistern::test
