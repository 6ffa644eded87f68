#include "redis/url.h"

#include <random>
#include <string>

#include "spdlog/fmt/fmt.h"
#include "tests/config/config_fixture.h"

namespace cistern::redis {
namespace {

using test::RefusalOf;
using ::testing::HasSubstr;

TEST(UrlTest, ReadsEveryForm) {
  const Address host{.host = "h", .port = 6379};
  const Address socket{.socket_path = "/run/a@b.sock"};
  const std::pair<const char*, Url> cases[] = {
      {"h", {host}},
      {"h:6379", {host}},
      {"redis://h/", {host}},
      {" redis://h/1\r\n", {host, 1}},
      {"REDIS://h?db=3", {host, 3}},
      {"valkey://u:p@h:6379/15", {host, 15, "u", "p"}},
      {"rediss://:p@h", {host, 0, "", "p", true}},
      {"valkeys://u@h", {host, 0, "u", "", true}},
      {"[::1]:7000", {{"::1", 7000}}},
      {"redis://[2001:db8::1]/1", {{"2001:db8::1", 6379}, 1}},
      {"unix:///run/a@b.sock", {socket}},
      {"unix://u:p@ss@/run/a@b.sock?db=2", {socket, 2, "u", "p@ss"}},
  };
  for (const auto& [text, url] : cases) EXPECT_EQ(ParseUrl(text).value(), url) << text;
}

TEST(UrlTest, DecodesAPasswordOnceAndKeepsRawCharacters) {
  EXPECT_EQ(ParseUrl("redis://:a+b%23%2540@h")->password, "a+b#%40");
  EXPECT_EQ(ParseUrl("redis://:p@s#s/w?o:r://d@h/1")->password, "p@s#s/w?o:r://d");
}

TEST(UrlTest, NamesTheMistakeAndNotThePassword) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "host is missing"},
      {"redis://:hunter2@", "host is missing"},
      {"http://:hunter2@h", "scheme"},
      {"redis://u:hunter2", "port is not a number"},
      {"redis://:hunter2%@h", "%25"},
      {"redis://:hunter2%zz@h", "%25"},
      {"redis://:hunter2@h:65536", "port is not a number"},
      {"redis://h:0", "cannot be 0"},
      {"6379", "bare number"},
      {"redis://h/hunter2", "database"},
      {"redis://h/-1", "database"},
      {"redis://h/1?db=2", "not both"},
      {"redis://h?password=hunter2", "only option"},
      {"redis://h?password=hunter2@x", "credentials go first"},
      {"redis://h#hunter2", "only letters"},
      {"redis://::1:6379", "brackets"},
      {"redis://[::1", "IPv6"},
      {"redis://[::1]x:1", "IPv6"},
      {"/run/redis.sock", "unix://"},
      {"unix://redis.sock", "absolute"},
      {"unix:///a%00b", "absolute"},
  };
  for (const auto& [text, why] : cases) {
    EXPECT_THAT(RefusalOf(ParseUrl(text)), test::ExplainsDiscreetly(why)) << text;
  }
  EXPECT_THAT(RefusalOf(ParseUrl("unix:///" + std::string(200, 'a'))), HasSubstr("longer than"));
}

TEST(UrlTest, AnyCredentialsSurviveEncoding) {
  std::mt19937 random(1);
  // Escapes `reserved`, and other bytes at random.
  const auto encode = [&random](const std::string& text, std::string_view reserved) {
    std::string encoded;
    for (const char c : text) {
      const bool escape = reserved.find(c) != std::string_view::npos || random() % 4 == 0;
      encoded += escape ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
    }
    return encoded;
  };
  for (int i = 0; i < 2000; ++i) {
    const Url url{.address = {.host = i % 2 == 0 ? "redis-0.example" : "::1",
                              .port = static_cast<std::uint16_t>(1 + random() % 65535)},
                  .database = static_cast<int>(random() % 100),
                  .user = test::RandomBytes(random, 8),
                  .password = test::RandomBytes(random, 40)};
    const std::string text =
        fmt::format("redis://{}:{}@{}/{}", encode(url.user, "%:/?"), encode(url.password, "%"),
                    url.address.ToString(), url.database);
    ASSERT_EQ(ParseUrl(text).value(), url) << text;
  }
}

TEST(AddressTest, NeedsAHostAndAPort) {
  for (const char* text : {"0.0.0.0:0", "[::]:50051", "[fe80::1%eth0]:1", "a_b.example:65535"}) {
    EXPECT_EQ(ParseAddress(text).value().ToString(), text);
  }
  for (const char* text : {"", "h", "50051", ":50051", "h:", "h:-1", "h: 1", "[::1]", "a b:1"}) {
    EXPECT_FALSE(ParseAddress(text).ok()) << text;
  }
}

}  // namespace
}  // namespace cistern::redis
