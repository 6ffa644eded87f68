#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "tests/support/temp_dir.h"

namespace cistern {
namespace {

TEST(ReleasedReasonsTest, EachKeepsItsNameAndCode) {
  std::vector<std::string> present;
  for (std::size_t i = 0; i < kReasonCount; ++i) {
    const auto reason = static_cast<Reason>(i);
    present.push_back(std::string(Name(reason)) + ": " +
                      absl::StatusCodeToString(MakeError(reason, "").code()));
  }
  const std::vector<std::string> released = absl::StrSplit(
      test::ReadFile(CISTERN_SOURCE_DIR "/tests/deploy/released/recorded/reasons.txt"), '\n',
      absl::SkipEmpty());
  ASSERT_FALSE(released.empty());
  for (const std::string& row : released) EXPECT_THAT(present, testing::Contains(row));
}

}  // namespace
}  // namespace cistern
