#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "tests/faults/trial.h"
#include "tests/support/replication.h"
#include "tests/support/sentinel_group.h"
#include "tests/support/service/fixtures.h"

namespace cistern::test {
namespace {

class SentinelFaultTest : public testing::Test {
 protected:
  void StartTrial(const std::string& timeouts, bool impatient = false) {
    group_.Hurry();
    trial_.emplace(group_.url(), group_.keys() + timeouts,
                   Servers{{&group_.node(0), &group_.node(1)},
                           [&](const std::string&) -> RedisServer& { return group_.primary(); }},
                   Habits{.hash_tags = NumberedTags(40), .impatient = impatient});
  }

  // Once `failover` returns, Cistern has had its second to leave the old primary.
  void ReplacePrimary(const std::function<void(RedisServer&, RedisServer&)>& failover) {
    RedisServer& primary = group_.primary();
    RedisServer& replica = group_.replica();
    trial_->AllowLossDuring(primary, replica, [&] { failover(primary, replica); });
    group_.Settle();
  }

  void FailOver() {
    ReplacePrimary([&](RedisServer& /*primary*/, RedisServer& replica) {
      group_.FailOver();
      trial_->ExpectPromptRecovery(replica, "probe", [] { return true; });
    });
  }

  void LosePrimary(void (RedisServer::*lose)(), void (RedisServer::*restore)()) {
    ReplacePrimary([&](RedisServer& primary, RedisServer& replica) {
      group_.SetDownAfter(std::chrono::seconds(1));
      (primary.*lose)();
      trial_->ExpectPromptRecovery(replica, "probe",
                                   [&] { return group_.AnySentinelNames(replica); });
      (primary.*restore)();
    });
  }

  void FreezeSentinel() {
    RedisServer& sentinel = group_.sentinel(FaultSeed() % 3);
    sentinel.Freeze();
    trial_->CutConnections();
    sentinel.Thaw();
  }

  SentinelGroup group_;
  std::optional<Trial> trial_;
};

TEST_F(SentinelFaultTest, APlannedFailoverFailsNoRead) {
  StartTrial(kLongTimeouts);
  FailOver();
  trial_->FinishAndCheck();
  EXPECT_THAT(trial_->Failures(IsUnansweredWrite), IsEmpty());
}

TEST_F(SentinelFaultTest, PromisesHoldThroughEveryFault) {
  StartTrial(kShortTimeouts, /*impatient=*/true);
  trial_->Inflict({
      {"cut connections while a sentinel is frozen", [&] { FreezeSentinel(); }},
      {"stall the primary", [&] { trial_->Stall(group_.primary()); }},
      {"fail over", [&] { FailOver(); }},
      {"kill the primary", [&] { LosePrimary(&RedisServer::Kill, &RedisServer::Restart); }},
      {"freeze the primary until it is replaced",
       [&] { LosePrimary(&RedisServer::Freeze, &RedisServer::Thaw); }},
  });
  trial_->FinishAndCheck();
  EXPECT_THAT(trial_->Failures(), Not(IsEmpty()));
}

}  // namespace
}  // namespace cistern::test
