// What a Prometheus is given for a series that it has not seen.

#include <string>

#include "tests/support/idle_socket.h"
#include "tests/support/service/fixtures.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

class FirstScrapeTest : public ServiceFixture {
 protected:
  Scrape ScrapeAsPrometheus(const std::string& timeout = "0.000001") const {
    const std::string response = IdleSocket(cistern_.metrics_address())
                                     .Exchange(
                                         "GET /metrics HTTP/1.1\r\n"
                                         "x-prometheus-scrape-timeout-seconds: " +
                                         timeout + "\r\n\r\n");
    return Scrape(response.substr(response.find('#')));
  }

  const Labels invalid_ = {{"outcome", "INVALID_REQUEST"}};
};

TEST_F(FirstScrapeTest, ABurstRisesFromZero) {
  EXPECT_FALSE(ScrapeAsPrometheus().Has("cistern_operations_total"));
  for (int i = 0; i < 20; ++i) ASSERT_THAT(cistern_.Get(""), FailsWith("INVALID_REQUEST"));
  EXPECT_EQ(cistern_.Metrics().Sum("cistern_operations_total", invalid_), 20);

  EXPECT_EQ(ScrapeAsPrometheus().Sum("cistern_operations_total", invalid_), 0);
  EXPECT_EQ(ScrapeAsPrometheus("60").Sum("cistern_operations_total", invalid_), 0);
  const Scrape next = ScrapeAsPrometheus();
  EXPECT_EQ(next.Sum("cistern_operations_total", invalid_), 20);
  EXPECT_THAT(next.Find("cistern_operations_total"), SizeIs(1));
}

TEST_F(FirstScrapeTest, OnlyRedissOwnCountersStartAboveZero) {
  redis_.Command("SET", "brief", "1", "PX", "1");
  ASSERT_TRUE(WaitUntil([&] { return !cistern_.Get("brief")->found(); }));
  ASSERT_THAT(cistern_.Get("a", "gone"), FailsWith("UNKNOWN_CACHE"));
  ASSERT_THAT(cistern_.Open(&CacheRpc::Borrow).Ask("args: 'PING'"), Succeeds());
  // A new cache reads Redis's counters at once.
  cistern_.WriteConfig(OneCache(redis_.url()) + "\n  later: {url: '" + redis_.url() + "'}\n");
  const Labels later = {{"cache", "later"}};
  ASSERT_TRUE(WaitUntil(
      [&] { return cistern_.Metrics().Sum("cistern_redis_expired_keys_total", later) == 1; }));

  const Scrape first = ScrapeAsPrometheus();
  const Scrape second = ScrapeAsPrometheus();
  for (const char* name :
       {"cistern_operations_total", "cistern_refused_requests_total", "cistern_lookups_total",
        "cistern_pool_borrowed_total", "cistern_pool_connect_seconds_bucket",
        "cistern_config_reloads_total", "grpc_server_handled_total",
        "grpc_server_handling_seconds_count", "grpc_server_handling_seconds_sum"}) {
    EXPECT_EQ(first.Sum(name), 0) << name;
    EXPECT_GT(second.Sum(name), 0) << name;
  }
  EXPECT_EQ(first.Sum("cistern_redis_expired_keys_total", later), 1);
  EXPECT_EQ(first.Sum("cistern_pending_max_bytes", later), 128 << 20);
  EXPECT_EQ(first.Sum("cistern_replica_pending_max_bytes"), 256 << 20);
  EXPECT_GT(first.Sum("cistern_memory_max_bytes"), first.Sum("process_resident_memory_bytes"));
}

}  // namespace
}  // namespace cistern::test
