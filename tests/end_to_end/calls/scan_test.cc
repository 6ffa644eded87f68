#include <set>
#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

class ScanCallTest : public ServiceFixture {
 protected:
  std::set<std::string> ScanAll(const std::string& request) {
    std::set<std::string> keys;
    auto stream = cistern_.Open(&CacheRpc::Scan, request);
    for (auto page = stream.Read(); page.ok(); page = stream.Read()) {
      keys.insert(page->keys().begin(), page->keys().end());
      ++pages_;
    }
    EXPECT_THAT(stream.Finish(), Succeeds());
    return keys;
  }

  int pages_ = 0;
};

TEST_F(ScanCallTest, FindsNothingInAnEmptyDatabase) { EXPECT_THAT(ScanAll(""), IsEmpty()); }

TEST_F(ScanCallTest, ListsEveryKeyInPages) {
  redis_.Command("DEBUG", "POPULATE", 2000);
  EXPECT_THAT(ScanAll("count: 100"), SizeIs(2000));
  EXPECT_GE(pages_, 10);
}

TEST_F(ScanCallTest, GoesOnPastPagesWithNoMatch) {
  redis_.Command("DEBUG", "POPULATE", 2000);
  redis_.Command("MSET", "user:1", "", "user:2", "");
  redis_.Command("HSET", "user:3", "name", "");
  EXPECT_THAT(ScanAll("match: 'user:*' count: 50"), ElementsAre("user:1", "user:2", "user:3"));
  EXPECT_THAT(ScanAll("type: 'hash'"), ElementsAre("user:3"));
  EXPECT_THAT(ScanAll("match: 'user:[23]' type: 'string'"), ElementsAre("user:2"));
}

TEST_F(ScanCallTest, HoldsNoConnectionOnceTheCallerLeaves) {
  redis_.Command("DEBUG", "POPULATE", 100'000);
  ASSERT_THAT(cistern_.Open(&CacheRpc::Scan, "count: 1").Read(), Succeeds());
  EXPECT_TRUE(WaitUntil([&] {
    return cistern_.Metrics().Sum("grpc_server_handled_total", {{"grpc_method", "Scan"}}) == 1 &&
           cistern_.Call(&AdminRpc::ListPools)->total().active() == 0;
  }));
  EXPECT_LT(redis_.CommandCount("scan"), 50'000);
}

TEST_F(ScanCallTest, RefusesBadInput) {
  EXPECT_THAT(cistern_.Open(&CacheRpc::Scan, "count: -1").Read(),
              FailsWith("INVALID_REQUEST", HasSubstr("count")));
  EXPECT_THAT(cistern_.Open(&CacheRpc::Scan, "cache: 'other'").Read(), FailsWith("UNKNOWN_CACHE"));
}

}  // namespace
}  // namespace cistern::test
