#ifndef CISTERN_TESTS_SUPPORT_WAIT_H_
#define CISTERN_TESTS_SUPPORT_WAIT_H_

#include <chrono>
#include <functional>

namespace cistern::test {

// How long a test waits for what should happen at once. Generous, as the machine may be loaded.
inline constexpr std::chrono::milliseconds kPatience = std::chrono::seconds(30);

// Polls until `condition` holds, and returns false if it never did:
//   ASSERT_TRUE(WaitUntil([&] { return redis.CommandCount("get") == 1; }));
[[nodiscard]] bool WaitUntil(const std::function<bool()>& condition,
                             std::chrono::milliseconds limit = kPatience);

}  // namespace cistern::test

#endif  // CISTERN_TESTS_SUPPORT_WAIT_H_
