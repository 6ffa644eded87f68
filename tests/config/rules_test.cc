// Where the mistakes that span keys are laid, and which keys the flags replace.

#include "absl/strings/str_replace.h"
#include "tests/config/config_fixture.h"

namespace cistern::service {
namespace {

class KeyRulesTest : public test::ConfigFixture {
 protected:
  std::string Report(const std::string& yaml) {
    return absl::StrReplaceAll(Refusal(yaml), {{dir_.Path("cistern.yaml"), ""}});
  }
};

TEST_F(KeyRulesTest, ABadPoolOptionIsReportedWhereItIsSetAndNotWhereItIsInherited) {
  EXPECT_EQ(Report("pool: {lifo: no, max_idle_per_key: -2}\n"
                   "caches: {a: {url: h}, b: {url: h, pool: {lifo: yes}}}"),
            ":1: pool.max_idle_per_key: max_idle_per_key is -2; use -1 for no limit");
  EXPECT_EQ(
      Report(WithCache("url: h, pool: {max_total_per_key: 3, min_idle_per_key: -2}")),
      ":1: caches.default.pool.min_idle_per_key: min_idle_per_key is -2; use -1 for no limit");
}

TEST_F(KeyRulesTest, AFlagReplacesItsKeyInAnySpellingAndNoOtherKey) {
  flags_ = {.redis = "redis://:secret@flag", .log_level = "debug"};
  const Config config = Load(
      "logLevel: loud\n"
      "CACHES:\n"
      "  default: {URL: 'http://bad', passwordFile: missing}\n"
      "  Default: {url: own, password_file: a.secret}\n"
      "  default.url: {url: own}\n");
  EXPECT_EQ(config.log_level, "debug");
  ASSERT_EQ(config.caches.size(), 3);
  EXPECT_EQ(config.caches[0].deployment.address.host, "own");
  EXPECT_EQ(config.caches[0].deployment.credentials.password_file, dir_.Path("a.secret"));
  EXPECT_EQ(config.caches[1].deployment,
            (redis::Deployment{.address = {"flag", 6379}, .credentials = {.password = "secret"}}));
  EXPECT_EQ(config.caches[2].deployment.address.host, "own");
}

TEST_F(KeyRulesTest, AUrlFlagWithNoPasswordLeavesThePasswordFile) {
  flags_.redis = "redis://app@flag";
  EXPECT_EQ(Load(WithCache("password_file: a.secret")).caches[0].deployment.credentials,
            (redis::Credentials{.user = "app", .password_file = dir_.Path("a.secret")}));
}

TEST_F(KeyRulesTest, SentinelTlsThatIsTrueKeepsTheCachesSettingsAndItsKeysDoNot) {
  const auto tls = [this](const std::string& of_cache, const std::string& of_sentinel) {
    return Load(WithCache(of_cache + "sentinel: {master: m, nodes: [s:1], tls: " + of_sentinel +
                          "}"))
        .caches[0]
        .deployment.sentinel.value()
        .tls;
  };
  EXPECT_EQ(tls("", "true"), redis::TlsSettings{});
  EXPECT_EQ(tls("tls: {server_name: n}, ", "true"), redis::TlsSettings{.server_name = "n"});
  EXPECT_EQ(tls("tls: {server_name: n}, ", "{}"), redis::TlsSettings{});
}

}  // namespace
}  // namespace cistern::service
