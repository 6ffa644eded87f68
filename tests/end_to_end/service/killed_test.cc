// What docs/guarantees.md says of a write whose replica dies.

#include <csignal>

#include "tests/support/service/fixtures.h"
#include "tests/support/threads.h"
#include "tests/support/wait.h"

namespace cistern::test {
namespace {

using KilledTest = RelayedFixture;

TEST_F(KilledTest, AWriteThatRanIsUnavailableWithNoReason) {
  ASSERT_THAT(cistern_.Get("count"), Misses());
  relay_.Hold(Relay::kReplies);
  auto write =
      InBackground([&] { return cistern_.Call(&CacheRpc::Increment, "key: 'count' delta: 1"); });
  EXPECT_TRUE(WaitUntil([&] { return redis_.Command("EXISTS", "count").integer == 1; }));
  cistern_.Signal(SIGKILL);
  EXPECT_NE(cistern_.Wait(), 0);

  const CallStatus status = write.get();
  EXPECT_EQ(status.code, grpc::UNAVAILABLE);
  EXPECT_EQ(status.reason, "");
}

}  // namespace
}  // namespace cistern::test
