#ifndef CISTERN_TESTS_SUPPORT_SERVICE_FIXTURES_H_
#define CISTERN_TESTS_SUPPORT_SERVICE_FIXTURES_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/redis_server.h"
#include "tests/support/relay.h"
#include "tests/support/service/cistern_process.h"

namespace cistern::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// Keys for a cache that must not time out merely because the machine is busy.
inline constexpr char kLongTimeouts[] =
    "connect_timeout: 30s\ncommand_timeout: 30s\npool: {max_wait: 30s}\n";

// A Cistern in front of one Redis. Name a suite after its topic: `using ScanTest = ServiceFixture`.
class ServiceFixture : public testing::Test {
 protected:
  RedisServer redis_;
  CisternProcess cistern_{OneCache(redis_.url(), kLongTimeouts)};
};

// The same, with a relay between them.
class RelayedFixture : public testing::Test {
 protected:
  RedisServer redis_;
  Relay relay_{redis_.port()};
  CisternProcess cistern_{OneCache(relay_.url(), kLongTimeouts)};
};

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_SERVICE_FIXTURES_H_
