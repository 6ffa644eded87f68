#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/errors.h"
#include "redis/routing/verdict.h"

namespace cistern::redis {
namespace {

using Progress = Command::Progress;
using Retry = Verdict::Retry;

Verdict JudgeError(Nature nature, const std::string& error, std::optional<Slot> slot = 7) {
  return Judge({.reply = {.type = Reply::Type::kError, .text = error},
                .progress = Progress::kAnswered,
                .nature = nature,
                .key_count = 1},
               slot);
}

Verdict JudgeLoss(Nature nature, Progress progress, Reason cause) {
  return Judge({.status = MakeError(cause, "lost"), .progress = progress, .nature = nature}, 7);
}

TEST(VerdictTest, ARefusalIsTriedAgainUnlessAScriptGaveIt) {
  for (const std::string error :
       {"LOADING x", "TRYAGAIN x", "READONLY x", "UNBLOCKED x", "BUSY x"}) {
    EXPECT_EQ(JudgeError(Nature::kWrite, error).retry, Retry::kLater) << error;
    const Verdict script = JudgeError(Nature::kScript, error);
    EXPECT_EQ(script.retry, Retry::kNever) << error;
    EXPECT_EQ(ReasonOf(script.failure), Reason::kRedisError) << error;
  }
  EXPECT_EQ(JudgeError(Nature::kWrite, "BUSYKEY exists").retry, Retry::kNever);
}

TEST(VerdictTest, AScriptIsRedirectedOnlyForItsOwnSlot) {
  EXPECT_EQ(JudgeError(Nature::kScript, "MOVED 7 a:1").retry, Retry::kRedirected);
  EXPECT_EQ(JudgeError(Nature::kScript, "MOVED 8 a:1").retry, Retry::kNever);
  EXPECT_EQ(JudgeError(Nature::kScript, "MOVED 7 a:1", std::nullopt).retry, Retry::kNever);
}

TEST(VerdictTest, AWriteThatWasSentIsNeverSentAgain) {
  for (const Reason cause : {Reason::kRedisUnreachable, Reason::kTimeout, Reason::kShuttingDown}) {
    const Verdict verdict = JudgeLoss(Nature::kWrite, Progress::kSent, cause);
    EXPECT_EQ(verdict.retry, Retry::kNever);
    EXPECT_EQ(ReasonOf(verdict.failure), Reason::kOutcomeUnknown);
  }
  EXPECT_EQ(JudgeLoss(Nature::kWrite, Progress::kUnsent, Reason::kTimeout).retry, Retry::kLater);
  EXPECT_EQ(JudgeLoss(Nature::kRead, Progress::kSent, Reason::kRedisUnreachable).retry,
            Retry::kLater);
  EXPECT_EQ(JudgeLoss(Nature::kRead, Progress::kSent, Reason::kTimeout).retry, Retry::kElsewhere);
}

TEST(VerdictTest, SaysWhetherAFailedWriteMayHaveApplied) {
  const auto applied = [](const Verdict& verdict) { return MayHaveApplied(verdict.failure); };
  EXPECT_TRUE(applied(JudgeLoss(Nature::kWrite, Progress::kSent, Reason::kTimeout)));
  EXPECT_TRUE(applied(JudgeLoss(Nature::kWrite, Progress::kAnswered, Reason::kTooLarge)));
  EXPECT_TRUE(applied(JudgeError(Nature::kScript, "ERR halfway")));
  EXPECT_FALSE(applied(JudgeLoss(Nature::kWrite, Progress::kUnsent, Reason::kTimeout)));
  EXPECT_FALSE(applied(JudgeLoss(Nature::kRead, Progress::kAnswered, Reason::kTooLarge)));
  EXPECT_FALSE(applied(JudgeError(Nature::kWrite, "WRONGTYPE x")));
}

TEST(ServerErrorTest, TakesNoCauseFromAnEchoOfTheArguments) {
  EXPECT_EQ(CauseOf(FromServerError("ERR max number of clients reached")), Cause::kTooManyClients);
  const absl::Status echo = FromServerError("ERR unknown subcommand 'ERR max number of clients'");
  EXPECT_EQ(CauseOf(echo), Cause::kUnknown);
  EXPECT_EQ(ReasonOf(echo), Reason::kRedisError);
}

TEST(ServerErrorTest, LeavesOutAnEchoOfTheArguments) {
  EXPECT_EQ(
      MessageOf(FromServerError("ERR unknown command 'AUTH', with args beginning with: 'pw'")),
      "ERR unknown command 'AUTH'");
}

TEST(ServerErrorTest, ReadsRedirects) {
  EXPECT_EQ(ParseRedirect("MOVED 3999 ::1:6381")->address.ToString(), "[::1]:6381");
  EXPECT_TRUE(ParseRedirect("ASK 0 redis-0.svc:1")->ask);
  EXPECT_EQ(ParseRedirect("MOVED 16383 :6380")->address.host, "");
  for (const char* bad : {"MOVED", "MOVED 1", "MOVED 16384 a:1", "MOVED 1 ?:1", "MOVED 1 a:0",
                          "MOVED 1 a:70000", "MOVED -1 a:1", "MOVED 1:2 a", "MOVEDX 1 a:1"}) {
    EXPECT_FALSE(ParseRedirect(bad)) << bad;
  }
}

TEST(SlotTest, FollowsTheClusterSpecification) {
  EXPECT_EQ(SlotOf("123456789"), 0x31C3);
  EXPECT_EQ(SlotOf("{user}.a"), SlotOf("user"));
  EXPECT_EQ(SlotOf("a{{b}}"), SlotOf("{b"));
  EXPECT_NE(SlotOf("a{}{b}"), SlotOf("b"));
}

}  // namespace
}  // namespace cistern::redis
