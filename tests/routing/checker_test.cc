// The simulation's checker, given histories that are wrong in one way each.

#include "tests/routing/checker.h"

#include <gtest/gtest.h>

namespace cistern::redis::test {
namespace {

class BatchCheckerTest : public testing::Test {
 protected:
  using Kind = BatchChecker::Result::Kind;

  void SendAndRun(int index, std::int64_t stamp) {
    checker_.OnSent(index);
    checker_.OnRan(index, stamp);
  }

  // Two writes and a read, of one key.
  BatchChecker checker_{{{.writes = true, .keys = 1}, {.writes = true, .keys = 1}, {.keys = 1}}};
};

TEST_F(BatchCheckerTest, AllowsARetryAfterARefusalAndARepeatedRead) {
  checker_.OnSent(0);
  SendAndRun(2, 1);
  checker_.OnRefusalRead(0);
  SendAndRun(0, 2);
  SendAndRun(1, 3);
  SendAndRun(2, 4);
  checker_.OnFinished({{Kind::kReply, 2}, {Kind::kMayHaveApplied}, {Kind::kReply, 4}});
  EXPECT_EQ(checker_.violation(), "");
}

TEST_F(BatchCheckerTest, FindsAWriteSentTwice) {
  checker_.OnSent(0);
  checker_.OnSent(0);
  EXPECT_EQ(checker_.violation(), "operation 0 is a write that was sent twice");
}

TEST_F(BatchCheckerTest, FindsWritesOutOfOrder) {
  SendAndRun(1, 1);
  SendAndRun(0, 2);
  EXPECT_EQ(checker_.violation(), "operation 0 ran out of order");
}

TEST_F(BatchCheckerTest, FindsAReadThatMissedAnEarlierWrite) {
  SendAndRun(2, 1);
  SendAndRun(1, 2);
  checker_.OnFinished({{Kind::kNotApplied}, {Kind::kReply, 2}, {Kind::kReply, 1}});
  EXPECT_EQ(checker_.violation(), "operation 1 ran out of order");
}

TEST_F(BatchCheckerTest, FindsAMissingResult) {
  checker_.OnFinished({{Kind::kNotApplied}, {}, {Kind::kNotApplied}});
  EXPECT_EQ(checker_.violation(), "operation 1 has no result");
}

TEST_F(BatchCheckerTest, FindsASecondResult) {
  const std::vector<BatchChecker::Result> results(3, {Kind::kNotApplied});
  checker_.OnFinished(results);
  checker_.OnFinished(results);
  EXPECT_EQ(checker_.violation(), "operation 0 has a second result");
}

TEST_F(BatchCheckerTest, FindsAFalseClaimThatAWriteDidNotApply) {
  SendAndRun(0, 1);
  checker_.OnFinished(std::vector<BatchChecker::Result>(3, {Kind::kNotApplied}));
  EXPECT_EQ(checker_.violation(), "operation 0 is said not to have applied, but may have");
}

}  // namespace
}  // namespace cistern::redis::test
