#include <string>

#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

using CallMetricsTest = ServiceFixture;

TEST_F(CallMetricsTest, ThePoolsFiguresAreThoseOfListPools) {
  for (int i = 0; i < 3; ++i) ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  const Labels key = {{"cache", "default"}, {"node", redis_.address()}, {"lane", "shared"}};
  const auto list = [&] { return cistern_.Call(&AdminRpc::ListPools, "lane: 'shared'")->total(); };
  // Cistern's own polling borrows too, so wait for a scrape during which nothing happened.
  v1::Pool pool;
  Scrape metrics("");
  ASSERT_TRUE(WaitUntil([&] {
    pool = list();
    metrics = cistern_.Metrics();
    return pool.active() == 0 && list().borrowed_count() == pool.borrowed_count();
  }));

  EXPECT_GE(pool.borrowed_count(), 1);
  EXPECT_THAT(redis_.Clients(), SizeIs(pool.idle()));
  EXPECT_EQ(metrics.Sum("cistern_pool_active_connections", key), 0);
  EXPECT_EQ(metrics.Sum("cistern_pool_idle_connections", key), pool.idle());
  EXPECT_EQ(metrics.Sum("cistern_pool_max_connections", key), 64);
  EXPECT_EQ(metrics.Sum("cistern_pool_waiters", key), 0);
  EXPECT_EQ(metrics.Sum("cistern_pool_oldest_lease_seconds", key), 0);
  EXPECT_EQ(metrics.Sum("cistern_pool_borrowed_total", key), pool.borrowed_count());
  EXPECT_EQ(metrics.Sum("cistern_pool_returned_total", key), pool.borrowed_count());
  EXPECT_EQ(metrics.Sum("cistern_pool_created_total", key), pool.created_count());
  EXPECT_EQ(metrics.Sum("cistern_pool_borrow_wait_seconds_count", key), pool.borrowed_count());
  EXPECT_EQ(metrics.Sum("cistern_pool_lease_seconds_count", key), pool.borrowed_count());
  EXPECT_EQ(metrics.Sum("cistern_pool_connect_seconds_count", key), pool.created_count());
  EXPECT_EQ(metrics.Sum("cistern_pipeline_pending_commands"), 0);
  EXPECT_GE(metrics.Sum("cistern_pipeline_commands_sum"), 3);
  EXPECT_GE(metrics.Sum("cistern_redis_roundtrip_seconds_count"), 3);
}

TEST_F(CallMetricsTest, OperationsAreCountedByOutcome) {
  redis_.Command("RPUSH", "list", "x");
  ASSERT_THAT(cistern_.Set("a", "1"), Succeeds());
  ASSERT_THAT(cistern_.Get("a"), Finds("1"));
  ASSERT_THAT(cistern_.Call(&CacheRpc::Batch, R"(operations: [
                  {get {key: 'a'}}, {get {key: 'none'}}, {get {key: 'list'}}, {get {}}])"),
              Succeeds());

  const Scrape metrics = cistern_.Metrics();
  const auto count = [&](const char* operation, const char* outcome) {
    return metrics.Sum("cistern_operations_total",
                       {{"cache", "default"}, {"operation", operation}, {"outcome", outcome}});
  };
  EXPECT_EQ(count("set", "ok"), 1);
  EXPECT_EQ(count("get", "ok"), 3);
  EXPECT_EQ(count("get", "REDIS_ERROR"), 1);
  EXPECT_EQ(count("get", "INVALID_REQUEST"), 1);
  EXPECT_EQ(metrics.Sum("cistern_lookups_total", {{"result", "hit"}}), 2);
  EXPECT_EQ(metrics.Sum("cistern_lookups_total", {{"result", "miss"}}), 1);
}

TEST_F(CallMetricsTest, RpcsAreCountedUnderTheConventionalNames) {
  ASSERT_THAT(cistern_.Get("a"), Misses());
  ASSERT_THAT(cistern_.Get(""), FailsWith("INVALID_REQUEST"));
  const Labels get = {
      {"grpc_service", "cistern.v1.CacheService"}, {"grpc_method", "Get"}, {"grpc_type", "unary"}};
  Scrape metrics("");
  ASSERT_TRUE(WaitUntil([&] {
    metrics = cistern_.Metrics();
    return metrics.Sum("grpc_server_handled_total", get) == 2 &&
           metrics.Sum("grpc_server_handling_seconds_count", get) == 2;
  }));
  EXPECT_EQ(metrics.Sum("grpc_server_started_total"), 2);
  EXPECT_EQ(metrics.Sum("grpc_server_handled_total", {{"grpc_code", "OK"}}), 1);
  EXPECT_EQ(metrics.Sum("grpc_server_handled_total", {{"grpc_code", "InvalidArgument"}}), 1);
  EXPECT_EQ(metrics.Sum("cistern_build_info"), 1);
  EXPECT_GT(metrics.Sum("process_resident_memory_bytes"), 0);
}

TEST_F(CallMetricsTest, AnOutageShows) {
  ASSERT_THAT(cistern_.Get("a"), Misses());
  EXPECT_TRUE(WaitUntil([&] { return cistern_.Metrics().Sum("cistern_redis_up") == 1; }));
  redis_.Kill();
  ASSERT_THAT(cistern_.Get("a"), FailsWith("REDIS_UNREACHABLE"));
  EXPECT_TRUE(WaitUntil([&] { return cistern_.Metrics().Sum("cistern_redis_up") == 0; }));

  const Scrape metrics = cistern_.Metrics();
  EXPECT_GE(metrics.Sum("cistern_pool_destroyed_total"), 1);
  EXPECT_GE(metrics.Sum("cistern_pool_borrow_failures_total"), 1);
  EXPECT_EQ(metrics.Sum("cistern_operations_total", {{"outcome", "REDIS_UNREACHABLE"}}), 1);
}

TEST_F(CallMetricsTest, RequestsThatReachNoCacheAreCounted) {
  const TempDir files;
  const CisternProcess guarded(
      OneCache(redis_.url(), "",
               "clients: {c: {caches: {}, token_file: " + files.Write("token", "secret") + "}}"));
  const auto refused = [](const CisternProcess& cistern, const char* reason) {
    return cistern.Metrics().Sum("cistern_refused_requests_total", {{"reason", reason}});
  };
  EXPECT_EQ(refused(guarded, "UNAUTHENTICATED"), 0);
  ASSERT_THAT(guarded.Get("a"), FailsWith("UNAUTHENTICATED"));
  EXPECT_EQ(refused(guarded, "UNAUTHENTICATED"), 1);

  ASSERT_THAT(cistern_.Get("a"), Misses());
  ASSERT_THAT(cistern_.Get("a", "gone"), FailsWith("UNKNOWN_CACHE"));
  EXPECT_EQ(refused(cistern_, "UNKNOWN_CACHE"), 1);
  // The stream goes on, so no gRPC status would show this one.
  auto stream = cistern_.Open(&CacheRpc::BatchStream);
  EXPECT_THAT(stream.Ask("cache: 'gone' operations {get {key: 'a'}}"), Succeeds());
  EXPECT_EQ(refused(cistern_, "UNKNOWN_CACHE"), 2);
}

TEST_F(CallMetricsTest, NoLabelHoldsACallersText) {
  ASSERT_THAT(cistern_.Set("callers-key", "callers-value"), Succeeds());
  ASSERT_THAT(cistern_.Get("a", "callers-cache"), FailsWith("UNKNOWN_CACHE"));
  ASSERT_THAT(cistern_.Execute({"callers-command"}), Not(Succeeds()));
  EXPECT_THAT(cistern_.Metrics().text(), Not(testing::ContainsRegex("(callers|CALLERS)-")));
}

}  // namespace
}  // namespace cistern::test
