// Advice names the likeliest cause first.

#include <string>

#include "tests/end_to_end/doctor/verdicts.h"
#include "tests/support/free_port.h"

namespace cistern::test {
namespace {

TEST(TlsAdviceTest, AStoppedRedisIsNotAnswering) {
  const TestCertificates authority;
  RedisServer redis({.tls = &authority});
  const Relay proxy(redis.port());
  const CisternProcess cistern(
      OneCache("rediss://" + proxy.address(),
               "connect_timeout: 500ms\ntls: {ca_file: " + authority.ca_file() + "}"));
  const auto says_so = Prints(HasSubstr(" tls: Redis is not answering"), 1);
  redis.Freeze();
  EXPECT_THAT(Problems(cistern), says_so);
  EXPECT_THAT(cistern.Get("a"),
              FailsWith("REDIS_UNREACHABLE", HasSubstr("(Redis is not answering")));
  redis.Kill();
  EXPECT_THAT(Problems(cistern), says_so);
}

TEST(TlsAdviceTest, ARefusedClientCertificateIsNotTakenForALackOfTls) {
  const TestCertificates authority;
  const TestCertificates strangers;
  const RedisServer redis({.arguments = {"--tls-auth-clients", "yes"}, .tls = &authority});
  const CisternProcess cistern(
      OneCache(redis.url(), "tls: {ca_file: " + authority.ca_file() +
                                ", cert_file: " + strangers.server().cert_file +
                                ", key_file: " + strangers.server().key_file + "}"));
  EXPECT_THAT(Problems(cistern),
              Prints(AllOf(HasSubstr("trusts tls.cert_file"), Not(HasSubstr("rediss://"))), 1));
}

// The proxy is a port that takes connections, and hangs up.
class ProxyTest : public ServiceFixture {
 protected:
  ProcessOptions Through(const std::string& variable) const {
    ProcessOptions options;
    // c-ares 1.18 leaks the name "localhost", which LeakSanitizer would report.
    options.environment = {{"GRPC_DNS_RESOLVER", "native"},
                           {"no_grpc_proxy", ""},
                           {variable, "http://me:hunter2@" + proxy_.address()}};
    return options;
  }

  Relay proxy_{FreePort()};
};

TEST_F(ProxyTest, LoopbackIsDialledDirectly) {
  const std::string port = cistern_.address().substr(cistern_.address().find(':'));
  for (const std::string variable : {"http_proxy", "https_proxy", "grpc_proxy"}) {
    EXPECT_THAT(cistern_.Ctl({"doctor", "--failures"}, Through(variable)), FindsNoProblem());
    EXPECT_THAT(cistern_.Ctl({"--address", "localhost" + port, "set", "a", "1"}, Through(variable)),
                Prints(testing::_));
  }
  EXPECT_THAT(RunProcess({BuiltProgram("cistern-bench"), "--address", cistern_.address(),
                          "--count=10", "--keys=5"},
                         Through("http_proxy")),
              Prints(testing::_));
  EXPECT_EQ(proxy_.accepted_count(), 0);
}

// gRPC leaves the name to the proxy, so it is never looked up.
TEST_F(ProxyTest, AnErrorThroughItNamesIt) {
  const auto names_it =
      Complains(AllOf(HasSubstr("through the proxy " + proxy_.address() + " (from grpc_proxy)"),
                      Not(HasSubstr("--tls")), Not(HasSubstr("hunter2"))),
                3);
  EXPECT_THAT(cistern_.Ctl({"--address", "cistern.test:1", "get", "a"}, Through("grpc_proxy")),
              names_it);
  EXPECT_THAT(
      RunProcess({BuiltProgram("cistern-bench"), "--address", "cistern.test:1", "--count=10"},
                 Through("grpc_proxy")),
      names_it);
  EXPECT_GE(proxy_.accepted_count(), 2);
}

}  // namespace
}  // namespace cistern::test
