#include <algorithm>
#include <cstddef>
#include <string>

#include "tests/end_to_end/near_cache/probes.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

// With the near cache off, and on.
class ResponseSizeTest : public testing::TestWithParam<bool> {
 protected:
  static constexpr std::size_t kLimit = 64 << 10;

  void Store(std::size_t size) {
    const std::string value(size, 'x');
    ASSERT_THAT(cistern_.Call(&CacheRpc::Delete, "key: 'v'"), Succeeds());
    redis_.Command("SET", "v", value);
    if (GetParam() && size < kLimit / 2) {
      ASSERT_TRUE(WaitForNearHit(cistern_, "v", Finds(value)));
    }
  }

  static std::string Operations(const std::string& operation, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += "operations {" + operation + "} ";
    return text;
  }

  // Sends it as a Batch and on a BatchStream, and gives both responses to `check`.
  template <typename Check>
  void ExpectToFit(const std::string& request, int count, Check check) {
    const auto expect = [&](const auto& outcome) {
      EXPECT_LE(outcome->ByteSizeLong(), kLimit);
      ASSERT_EQ(outcome->results_size(), count);
      EXPECT_EQ(outcome->failed_count(),
                std::ranges::count_if(outcome->results(), &v1::Result::has_error));
      check(outcome->results());
    };
    expect(cistern_.Call(&CacheRpc::Batch, request));
    expect(cistern_.Open(&CacheRpc::BatchStream).Ask(request));
  }

  RedisServer redis_;
  CisternProcess cistern_{
      OneCache(redis_.url(), std::string(kLongTimeouts) + (GetParam() ? "near_cache: {}" : ""),
               "limits: {max_message_size: 64KiB}")};
};

INSTANTIATE_TEST_SUITE_P(NearCache, ResponseSizeTest, testing::Bool());

TEST_P(ResponseSizeTest, ABatchLosesOnlyItsLastReads) {
  for (const int size : {2048, 2000, 100}) {
    Store(size);
    const int count = static_cast<int>(kLimit) / size + (size == 2048 ? 0 : 20);
    const std::string increment = Operations("increment {key: 'n'}", 1);
    ExpectToFit(Operations("get {key: 'v'}", count) + increment, count + 1,
                [&](const auto& results) {
                  EXPECT_TRUE(results[count * 2 / 5].get().found()) << size;
                  EXPECT_THAT(results[count - 1], IsError("TOO_LARGE")) << size;
                  EXPECT_TRUE(results[count].has_increment()) << size;
                });
  }
}

TEST_P(ResponseSizeTest, ErrorsGiveUpTheirMessages) {
  redis_.Command("RPUSH", "list", "x");
  ExpectToFit(Operations("get {key: 'list'}", 2000), 2000, [](const auto& results) {
    EXPECT_THAT(results, testing::Each(IsError("REDIS_ERROR")));
    EXPECT_THAT(results[0].error().message(), HasSubstr("WRONGTYPE"));
    EXPECT_EQ(results[1999].error().redis_error(), "WRONGTYPE");
  });
}

TEST_P(ResponseSizeTest, ARefusedWriteInAFullResponseIsNotSaidToHaveRun) {
  Store(2048);
  redis_.Command("CONFIG", "SET", "maxmemory", "1");
  ExpectToFit(
      Operations("get {key: 'v'}", 32) + Operations("set {key: 'a'}", 1), 33,
      [](const auto& results) { EXPECT_THAT(results[32], IsError("REDIS_OUT_OF_MEMORY")); });
}

TEST_P(ResponseSizeTest, ABatchWhoseResultsCouldNotFitDoesNotRun) {
  const std::string request = Operations("set {key: 'a'}", 3000);
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, request),
              FailsWith("TOO_LARGE", HasSubstr("max_message_size")));
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  const auto refused = stream.Ask(request);
  EXPECT_LE(refused->ByteSizeLong(), kLimit);
  EXPECT_THAT(refused->results(), AllOf(SizeIs(2047), testing::Each(IsError("TOO_LARGE"))));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);

  const auto unknown = stream.Ask("cache: 'other' " + Operations("set {key: 'a'}", 2000));
  EXPECT_LE(unknown->ByteSizeLong(), kLimit);
  ASSERT_THAT(unknown->results(), AllOf(SizeIs(2000), testing::Each(IsError("UNKNOWN_CACHE"))));
  EXPECT_THAT(unknown->results(0).error().message(), HasSubstr("other"));
}

TEST_P(ResponseSizeTest, GetManyCountsItsFraming) {
  v1::GetManyRequest request;
  for (int i = 0; i < 1024; ++i) request.add_keys("v");
  Store(58);
  EXPECT_EQ(cistern_.Call(&CacheRpc::GetMany, request)->ByteSizeLong(), kLimit);
  Store(59);
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetMany, request), FailsWith("TOO_LARGE"));
}

TEST_P(ResponseSizeTest, ASingleValueCountsItsFraming) {
  Store(kLimit - 6);
  EXPECT_EQ(cistern_.Get("v")->ByteSizeLong(), kLimit);
  Store(kLimit - 3);
  EXPECT_THAT(cistern_.Get("v"), FailsWith("TOO_LARGE"));
  EXPECT_THAT(cistern_.Call(&CacheRpc::GetOrClaim, "key: 'v'"), FailsWith("TOO_LARGE"));
}

TEST_P(ResponseSizeTest, AReplyThatGrowsWhenItIsEncoded) {
  const std::string execute =
      "args: ['EVAL', 'local t = {} for i = 1, 10000 do t[i] = -1 end return t', '0']";
  EXPECT_THAT(cistern_.Call(&CacheRpc::Execute, execute), FailsWith("TOO_LARGE"));
  EXPECT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask(execute), FailsWith("TOO_LARGE"));
  ExpectToFit(Operations("execute {" + execute + "}", 1), 1, [](const auto& results) {
    EXPECT_THAT(results[0], IsError("TOO_LARGE"));
    EXPECT_THAT(results[0].error().message(), HasSubstr("max_message_size"));
  });
}

}  // namespace
}  // namespace cistern::test
