#ifndef CISTERN_TESTS_END_TO_END_RUNNING_MEMORY_FIXTURE_H_
#define CISTERN_TESTS_END_TO_END_RUNNING_MEMORY_FIXTURE_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <string>

#include "tests/end_to_end/running/flood.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {

// The caches `default` and `calm`, under the default limits. Whatever a test does to `default`, the
// process stays under 512 MiB, and then serves in full with nothing left on the ledger.
class MemoryFixture : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_TRUE(WaitUntil([&] { return Gauge("cistern_replica_pending_bytes") == 0; }));
    EXPECT_THAT(cistern_.Set("after", "1"), Succeeds());
    const std::size_t peak = cistern_.process().MemoryBytes("VmHWM");
    RecordProperty("peak_mib", static_cast<int>(peak / kMiB));
    EXPECT_LT(peak, kMemoryCap);
  }

  double Gauge(const std::string& name) const { return cistern_.Metrics().Sum(name); }

  void Store(const std::string& key, std::size_t size) {
    redis_.Command("SETRANGE", key, static_cast<std::int64_t>(size - 1), "x");
  }

  template <typename Request>
  static std::string Bytes(const std::string& text, int times = 1) {
    const std::string once = Proto<Request>(text).message.SerializeAsString();
    std::string all;
    for (int i = 0; i < times; ++i) all += once;
    return all;
  }

  RedisServer redis_;
  Relay relay_{redis_.port()};
  RedisServer calm_redis_;
  CisternProcess cistern_{
      OneCache(relay_.url(),
               std::string(kLongTimeouts) + "near_cache: {max_bytes: 16MiB, prefixes: [near]}\n" +
                   "scripts: {long: {source: 'return 1 --" + std::string(60'000, 'x') + "'}}") +
      "  calm: {url: '" + calm_redis_.url() + "', command_timeout: 30s, connect_timeout: 30s}\n"};
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_END_TO_END_RUNNING_MEMORY_FIXTURE_H_
