// What follows from a row, in nestings that no released key has: a section that inherits its
// defaults, a shorthand among named entries, and a key that needs a restart deep inside.

#include "service/config/table/table.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "service/config/syntax/yaml_tree.h"
#include "service/config/table/values.h"
#include "tests/support/temp_dir.h"

namespace cistern::service::settings {
namespace {

struct ToyQuota {
  int rate = 1;
  std::size_t window = 1024;

  bool operator==(const ToyQuota&) const = default;
};

struct ToyTenant {
  std::string name;
  ToyQuota quota;
  std::map<std::string, ToyQuota> routes;
  std::vector<std::string> password_files;

  bool operator==(const ToyTenant&) const = default;
};

struct ToyConfig {
  ToyQuota defaults;
  std::vector<ToyTenant> tenants;
  std::optional<ToyQuota> export_quota;

  bool operator==(const ToyConfig&) const = default;
};

Type<ToyConfig> ToyKeys() {
  const auto quota = SectionOf<ToyQuota>({
      .keys = {{"rate", At(&ToyQuota::rate, PositiveCount()), kApplies},
               {"window",
                At(&ToyQuota::window, Between(16, 4096, PositiveSize(), "is out of range")),
                kNeedsRestart}},
  });
  const auto route = OrShorthand(quota, At(&ToyQuota::rate, PositiveCount()));
  const auto tenant = SectionOf<ToyTenant>({
      .keys = {{"quota", At(&ToyTenant::quota, quota), kApplies},
               {"routes", Named(&ToyTenant::routes, route), kApplies},
               {"password_files", At(&ToyTenant::password_files, ListOf(PasswordFile())),
                kApplies}},
  });
  const auto inherit = [](const ToyConfig& config, ToyTenant& one) { one.quota = config.defaults; };
  return SectionOf<ToyConfig>({
      .keys = {{"defaults", At(&ToyConfig::defaults, quota), kApplies},
               {"tenants", Named(&ToyConfig::tenants, tenant, inherit), kApplies},
               {"export", Optional(&ToyConfig::export_quota, quota), kNeedsRestart}},
  });
}

class KeyTableTest : public ::testing::Test {
 protected:
  ToyConfig Read(const std::string& yaml, const std::string& expected_refusal = "") const {
    Mistakes mistakes("f");
    const Overrides none;
    ToyConfig config;
    keys_.read(Field(ParseYaml(yaml).value(), none, mistakes), config);
    EXPECT_EQ(mistakes.ToStatus().message(), expected_refusal);
    return config;
  }

  const Type<ToyConfig> keys_ = ToyKeys();
};

TEST_F(KeyTableTest, AnEntryInheritsWhatItDoesNotSet) {
  const ToyConfig config =
      Read("tenants: {a: {quota: {rate: 3}}}\ndefaults: {rate: 2, window: 64}");
  EXPECT_EQ(config.tenants.at(0).quota, (ToyQuota{.rate = 3, .window = 64}));
}

TEST_F(KeyTableTest, AShorthandMeansTheSameAsItsTable) {
  const ToyConfig config = Read("tenants: {a: {routes: {x: 5, y: {rate: 5}}}}");
  EXPECT_EQ(config.tenants.at(0).routes.at("x").rate, 5);
  EXPECT_EQ(config.tenants.at(0).routes.at("x"), config.tenants.at(0).routes.at("y"));
}

TEST_F(KeyTableTest, ARangeIncludesItsEnds) {
  Read("defaults: {window: 16}\nexport: {window: 4KiB}");
  Read("defaults: {window: 15}\nexport: {window: 4097}",
       "f:1: defaults.window: is out of range\nf:2: export.window: is out of range");
}

TEST_F(KeyTableTest, OnlyTheKeysThatNeedARestartAreUndone) {
  const ToyConfig running = Read("tenants: {a: {routes: {x: 5}}}\nexport: {rate: 2}");
  ToyConfig next = Read("tenants: {a: {routes: {x: {rate: 6, window: 32}}}}\nexport: {rate: 3}");
  Differences differences;
  keys_.compare({}, running, next, differences);

  std::vector<std::string> undone;
  for (const Difference& difference : differences) {
    if (difference.reload != kNeedsRestart) continue;
    difference.undo();
    undone.push_back(difference.key);
  }
  EXPECT_THAT(undone, ::testing::ElementsAre("tenants.a.routes.x.window", "export"));
  EXPECT_EQ(next, Read("tenants: {a: {routes: {x: 6}}}\nexport: {rate: 2}"));
}

TEST_F(KeyTableTest, EachFileOfAListIsNamed) {
  const test::TempDir dir;
  const std::string first = dir.Write("first", "1");
  const std::string second = dir.Write("second", "2");
  NamedFiles files;
  keys_.list_files("", Read("tenants: {a: {password_files: [" + first + ", " + second + "]}}"),
                   files);
  EXPECT_EQ(files, (NamedFiles{{"tenants.a.password_files", first},
                               {"tenants.a.password_files", second}}));
}

}  // namespace
}  // namespace cistern::service::settings
