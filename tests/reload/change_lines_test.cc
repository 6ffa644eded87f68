// What a reload says of each change to the file.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "service/reload/changes.h"
#include "tests/config/config_fixture.h"

namespace cistern::service {
namespace {

class ChangeLinesTest : public test::ConfigFixture {
 protected:
  using Lines = std::vector<std::string>;

  Lines Between(const std::string& before, const std::string& after) {
    const Config running = Load(before);
    return DescribeChanges(running, Load(after));
  }
};

TEST_F(ChangeLinesTest, EachNamesItsKeyAndNoValue) {
  EXPECT_EQ(Between(WithTop(""), WithTop("")), Lines{});
  EXPECT_EQ(
      Between(WithTop(""), WithTop("limits: {max_pending_bytes: 1GiB}\ndrain: {delay: 1s}\n"
                                   "log_level: debug")),
      (Lines{"limits.max_pending_bytes changed", "drain.delay changed", "log_level changed"}));
  EXPECT_EQ(Between(WithCache("url: h, near_cache: {}"),
                    WithCache("url: h, command_timeout: 1s, near_cache: {max_ttl: 1s}")),
            (Lines{"caches.default.command_timeout changed",
                   "caches.default.near_cache.max_ttl changed"}));
  EXPECT_EQ(Between(WithCache("url: h, near_cache: {}"), WithCache("url: h")),
            Lines{"caches.default.near_cache changed"});
}

TEST_F(ChangeLinesTest, ACacheConnectsDifferentlyOnce) {
  const std::string before = "url: h, sentinel: {master: m, nodes: [s:1]}";
  for (const std::string& after : {
           std::string("url: h/1, sentinel: {master: m, nodes: [s:1]}"),
           std::string("url: h, sentinel: {master: m, nodes: [s:1], password: hunter2}"),
           std::string("url: other, cluster: {}, read_from: prefer_replica"),
           before + ", tls: {}, password_file: a.secret",
       }) {
    EXPECT_EQ(Between(WithCache(before), WithCache(after)),
              Lines{"caches.default connects differently"})
        << after;
  }
}

TEST_F(ChangeLinesTest, NamedEntriesComeAndGo) {
  const auto with = [](const std::string& clients) {
    return "caches: {a: {url: h}, b: {url: h}}\nclients: {" + clients + "}";
  };
  EXPECT_EQ(Between(with("old: {token_file: a.secret, caches: {}}, "
                         "shop: {token_file: b.secret, caches: {a: read}}"),
                    with("new: {token_file: a.secret, caches: {}}, "
                         "shop: {token_file: c.secret, caches: {a: write, b: read}}")),
            (Lines{"clients.old removed", "clients.new added", "clients.shop.token_file changed",
                   "clients.shop.caches.a changed", "clients.shop.caches.b added"}));
}

TEST_F(ChangeLinesTest, ANewTokenInTheSameFileIsAChange) {
  const std::string yaml = WithTop("admin_token_file: a.secret");
  const Config running = Load(yaml);
  dir_.Write("a.secret", "rotated");
  EXPECT_EQ(DescribeChanges(running, Load(yaml)), Lines{"admin_token_file changed"});
}

TEST_F(ChangeLinesTest, WhatNeedsARestartIsPutBackAndTheRestApplies) {
  const Config running = Load(WithTop(""));
  Config next = Load(
      WithTop("listen: localhost:1\nadmin_listen: localhost:2\nmetrics_listen: localhost:3\n"
              "io_threads: 2\nmax_connection_age: 1s\ntls: {cert_file: a.pem, key_file: b.pem}\n"
              "log_format: json"));
  EXPECT_EQ(KeepStartupSettings(running, next), (Lines{"listen", "admin_listen", "metrics_listen",
                                                       "io_threads", "max_connection_age", "tls"}));
  EXPECT_EQ(next, Load(WithTop("log_format: json")));
}

}  // namespace
}  // namespace cistern::service
