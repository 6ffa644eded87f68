#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

constexpr char kEveryOperation[] = R"(operations: [
    {set {key: 'a' value: '1'}}, {get {key: 'a' cache: 'default'}}, {exists {key: 'a'}},
    {get_ttl {key: 'a'}}, {expire {key: 'a' ttl {seconds: 500}}},
    {get_and_expire {key: 'a' ttl {seconds: 500}}}, {expire {key: 'a' persist: true}},
    {increment {key: 'a' delta: 2}}, {increment {key: 'n' ttl {seconds: 500}}},
    {set {key: 'a' value: '4' if_equal: '3'}}, {execute {args: ['APPEND', 'a', '0']}},
    {get_and_delete {key: 'a'}}, {delete {key: 'n'}}, {get {key: 'a'}}])";
constexpr char kEveryResult[] = R"(results: [
    {set {stored: true}}, {get {found: true value: '1'}}, {exists {exists: true}},
    {get_ttl {found: true}}, {expire {found: true}},
    {get_and_expire {found: true value: '1'}}, {expire {found: true}},
    {increment {value: 3}}, {increment {value: 1}},
    {set {stored: true}}, {execute {reply {integer: 2}}},
    {get_and_delete {found: true value: '40'}}, {delete {deleted: true}}, {get {}}])";

using BatchCallTest = ServiceFixture;

TEST_F(BatchCallTest, RunsEveryKindOfOperationInOrder) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, kEveryOperation), Replies(kEveryResult));
  EXPECT_THAT(cistern_.Open(&CacheRpc::BatchStream).Ask(kEveryOperation), Replies(kEveryResult));
}

TEST_F(BatchCallTest, AnAtomicOneIsOneTransaction) {
  // A new connection tries a transaction of its own.
  ASSERT_THAT(cistern_.Get("a"), Misses());
  redis_.Command("CONFIG", "RESETSTAT");
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, std::string("atomic: true ") + kEveryOperation),
              Replies(kEveryResult));
  EXPECT_EQ(redis_.CommandCount("exec"), 1);
}

TEST_F(BatchCallTest, MayBeEmpty) {
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch), Replies(""));
  EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, "atomic: true"), Replies(""));
}

TEST_F(BatchCallTest, ABadOperationFailsAlone) {
  redis_.Command("RPUSH", "list", "x");
  const auto batch = cistern_.Call(&CacheRpc::Batch, R"(operations: [
      {increment {key: 'n'}}, {get {}}, {}, {get {key: 'n' cache: 'other'}},
      {set {key: 'n' ttl {}}}, {execute {args: ['BLPOP', 'queue', '0']}},
      {execute {args: 'FLUSHALL'}}, {get {key: 'list'}}, {increment {key: 'n'}}])");
  const auto invalid = IsError("INVALID_REQUEST");
  ASSERT_THAT(
      batch->results(),
      ElementsAre(IsProto("increment {value: 1}"), invalid, invalid, invalid, invalid, invalid,
                  IsError("NOT_ALLOWED"), IsError("REDIS_ERROR"), IsProto("increment {value: 2}")));
  EXPECT_EQ(batch->failed_count(), 7);
  EXPECT_THAT(batch->results(1).error().message(), HasSubstr("key"));
  EXPECT_EQ(batch->results(7).error().redis_error(), "WRONGTYPE");
}

TEST_F(BatchCallTest, ABadOperationStopsAnAtomicOneBeforeItStarts) {
  const auto run = [&](const std::string& bad) {
    return cistern_.Call(&CacheRpc::Batch,
                         "atomic: true operations: [{set {key: 'a'}}, {" + bad + "}]");
  };
  EXPECT_THAT(run("get {}"), FailsWith("INVALID_REQUEST", HasSubstr("key")));
  EXPECT_THAT(run("execute {args: ['BLPOP', 'queue', '0']}"), FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(run("execute {args: 'EXEC'}"), FailsWith("INVALID_REQUEST"));
  EXPECT_THAT(run("execute {args: 'FLUSHALL'}"), FailsWith("NOT_ALLOWED"));
  EXPECT_THAT(run("execute {args: 'HGET'}"), Not(Succeeds()));
  EXPECT_EQ(redis_.Command("DBSIZE"), 0);
}

TEST_F(BatchCallTest, AnAtomicOneDoesNotRollBack) {
  EXPECT_THAT(cistern_
                  .Call(&CacheRpc::Batch, R"(atomic: true operations: [
                  {set {key: 'a' value: 'text'}}, {increment {key: 'a'}}, {increment {key: 'n'}}])")
                  ->results(),
              ElementsAre(IsProto("set {stored: true}"), IsError("REDIS_ERROR"),
                          IsProto("increment {value: 1}")));
  EXPECT_EQ(redis_.Command("GET", "a"), "text");
}

TEST_F(BatchCallTest, AtomicOnesNeverInterleave) {
  RunTogether(8, [&](int) {
    for (int i = 0; i < 25; ++i) {
      EXPECT_THAT(cistern_.Call(&CacheRpc::Batch, R"(atomic: true operations: [
                      {increment {key: 'n'}}, {increment {key: 'n' delta: -1}}])"),
                  Replies("results: [{increment {value: 1}}, {increment {value: 0}}]"));
    }
  });
}

TEST_F(BatchCallTest, HoldsTenThousandOperations) {
  constexpr int kCount = 10'000;
  v1::BatchRequest request;
  for (int i = 0; i < kCount; ++i) request.add_operations()->mutable_increment()->set_key("n");
  const auto batch = cistern_.Call(&CacheRpc::Batch, request);
  ASSERT_THAT(batch->results(), SizeIs(kCount));
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(batch->results(i).increment().value(), i + 1);
}

using BatchStreamCallTest = RelayedFixture;

TEST_F(BatchStreamCallTest, AnswersInOrderEvenAfterTheCallerHasClosedItsSide) {
  ASSERT_THAT(cistern_.Get("warm"), Misses());
  relay_.Hold(Relay::kReplies);
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  // The second needs no Redis, and must wait its turn all the same.
  for (const char* request : {"operations {increment {key: 'n'}}", "operations {get {}}",
                              "operations {increment {key: 'n'}}"}) {
    ASSERT_TRUE(stream.Write(request));
  }
  stream.CloseWrites();
  ASSERT_TRUE(WaitUntil([&] { return redis_.Command("EXISTS", "n") == 1; }));
  relay_.Release(Relay::kReplies);

  EXPECT_THAT(stream.Read(), Replies("results {increment {value: 1}}"));
  EXPECT_THAT(stream.Read()->results(), ElementsAre(IsError("INVALID_REQUEST")));
  EXPECT_THAT(stream.Read(), Replies("results {increment {value: 2}}"));
  EXPECT_THAT(stream.Finish(), Succeeds());
}

TEST_F(BatchStreamCallTest, ABatchThatFailsWholeDoesNotEndIt) {
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  const auto unknown =
      stream.Ask("cache: 'other' operations: [{get {key: 'a'}}, {get {key: 'b'}}]");
  EXPECT_THAT(unknown->results(), ElementsAre(IsError("UNKNOWN_CACHE"), IsError("UNKNOWN_CACHE")));
  EXPECT_EQ(unknown->failed_count(), 2);
  EXPECT_THAT(stream.Ask("atomic: true operations: [{set {key: 'a'}}, {get {}}]")->results(),
              ElementsAre(IsError("INVALID_REQUEST"), IsError("INVALID_REQUEST")));
  EXPECT_THAT(stream.Ask(""), Replies(""));
  EXPECT_THAT(stream.Ask("operations {get {key: 'a'}}"), Replies("results {get {}}"));
}

TEST_F(BatchStreamCallTest, OutlivesARestartOfRedis) {
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  const std::string read = "operations {get {key: 'a'}}";
  ASSERT_THAT(stream.Ask(read), Replies("results {get {}}"));
  redis_.Kill();
  EXPECT_THAT(stream.Ask(read)->results(), ElementsAre(IsError("REDIS_UNREACHABLE")));
  redis_.Restart();
  EXPECT_TRUE(WaitUntil([&] { return stream.Ask(read)->failed_count() == 0; }));
}

TEST_F(BatchStreamCallTest, MayEndWithNoRequest) {
  EXPECT_THAT(cistern_.Open(&CacheRpc::BatchStream).Finish(), Succeeds());
}

}  // namespace
}  // namespace cistern::test
