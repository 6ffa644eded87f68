#include <string>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// Writes that go through this Cistern, but not through the cache whose near cache has the key.
class OtherWriterTest : public testing::Test {
 protected:
  std::string Yaml(const std::string& near_cache) const {
    return absl::StrCat(OneCache(relay_.url(), "command_timeout: 60s\n" + near_cache),
                        "  twin: {url: '", relay_.url(), "'}\n  other: {url: '", redis_.url(),
                        "/1', allow_commands: [SWAPDB, FLUSHALL, MOVE, COPY]}\n");
  }

  void Reload(const std::string& near_cache) const {
    cistern_.WriteConfig(Yaml(near_cache));
    ASSERT_THAT(cistern_.Call(&AdminRpc::ReloadConfig), Succeeds());
  }

  // From then on only Cistern's own bookkeeping can keep the key fresh.
  void KeepAndHoldInvalidations() {
    ASSERT_TRUE(WaitForNearHit(cistern_, "a", Finds("old")));
    relay_.Hold(Relay::kReplies, "TRACKING");
  }

  RedisServer redis_;
  const RedisReply stored_ = redis_.Command("SET", "a", "old");
  Relay relay_{redis_.port()};
  CisternProcess cistern_{Yaml("near_cache: {}")};
};

TEST_F(OtherWriterTest, ASecondCacheOnTheSameDatabase) {
  KeepAndHoldInvalidations();
  ASSERT_THAT(cistern_.Set("a", "new", "twin"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds("new"));
}

TEST_F(OtherWriterTest, ACacheOnAnotherDatabaseThatReachesAcross) {
  KeepAndHoldInvalidations();
  ASSERT_THAT(cistern_.Set("a", "new", "other"), Succeeds());
  EXPECT_EQ(NearStats(cistern_).entries(), 1);

  ASSERT_THAT(cistern_.Execute({"SWAPDB", "0", "1"}, "other"), Succeeds());
  EXPECT_TRUE(WaitForNearHit(cistern_, "a", Finds("new")));
  ASSERT_THAT(cistern_.Execute({"COPY", "a", "a", "DB", "0", "REPLACE"}, "other"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds("old"));
  ASSERT_THAT(cistern_.Execute({"FLUSHALL"}, "other"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Misses());
  ASSERT_THAT(cistern_.Set("a", "moved", "other"), Succeeds());
  ASSERT_THAT(cistern_.Execute({"MOVE", "a", "0"}, "other"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds("moved"));
}

TEST_F(OtherWriterTest, AStreamFromBeforeTwoReloads) {
  auto stream = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(stream.Ask(""), Succeeds());
  Reload("");
  Reload("near_cache: {max_entries: 99}");
  KeepAndHoldInvalidations();
  ASSERT_THAT(stream.Ask("args: ['SET', 'a', 'new']"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds("new"));
}

TEST_F(OtherWriterTest, AWriteThatWasQueuedBeforeThereWasANearCache) {
  Reload("");
  auto stream = cistern_.Open(&CacheRpc::Borrow);
  ASSERT_THAT(stream.Ask("args: 'MULTI'"), Succeeds());
  ASSERT_THAT(stream.Ask("args: ['SET', 'a', 'new']"), Succeeds());
  Reload("near_cache: {}");
  KeepAndHoldInvalidations();
  ASSERT_THAT(stream.Ask("args: 'EXEC'"), Succeeds());
  EXPECT_THAT(cistern_.Get("a"), Finds("new"));
}

}  // namespace
}  // namespace cistern::test
