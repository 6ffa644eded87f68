#include "base/errors.h"

#include <gtest/gtest.h>

namespace cistern {
namespace {

TEST(ErrorFactsTest, SurviveNewWordsAndANewReason) {
  const absl::Status lost = MakeError(Reason::kOutcomeUnknown, Cause::kSilentServer, "lost", "ERR");
  const absl::Status told = Annotate(WithReason(lost, Reason::kLeaseRevoked), "cache a");
  EXPECT_EQ(told.code(), absl::StatusCode::kAborted);
  EXPECT_EQ(ReasonOf(told), Reason::kLeaseRevoked);
  EXPECT_EQ(CauseOf(told), Cause::kSilentServer);
  EXPECT_TRUE(MayHaveApplied(told));
  EXPECT_EQ(RedisWordOf(told), "ERR");
  EXPECT_EQ(MessageOf(told), "cache a: lost");
}

TEST(ErrorFactsTest, DoNotComeFromTheMessage) {
  const absl::Status failure = MakeError(Reason::kTimeout, "no answer within 1s; it may have run");
  EXPECT_FALSE(IsSilence(CauseOf(failure)));
  EXPECT_FALSE(MayHaveApplied(failure));
  EXPECT_TRUE(MayHaveApplied(WithMayHaveApplied(failure)));
  EXPECT_EQ(ReasonOf(WithCause(failure, Cause::kBusy)), Reason::kTimeout);
}

TEST(ErrorFactsTest, LeaveSuccessAlone) {
  EXPECT_TRUE(WithReason(absl::OkStatus(), Reason::kTimeout).ok());
  EXPECT_EQ(CauseOf(WithCause(absl::OkStatus(), Cause::kBusy)), Cause::kUnknown);
  EXPECT_FALSE(MayHaveApplied(WithMayHaveApplied(absl::OkStatus())));
}

}  // namespace
}  // namespace cistern
