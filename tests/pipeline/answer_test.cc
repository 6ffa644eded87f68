#include "redis/io/answer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "base/errors.h"
#include "redis/protocol/reply_parser.h"

namespace cistern::redis {
namespace {

// Feeds the replies to a batch's last command, as a Connection does.
class AnswerTest : public testing::Test, private ReplyParser::Sink {
 protected:
  static constexpr std::int64_t kAllowance = 1 << 20;

  AnswerTest() {
    batch_.call->account = &account_;
    batch_.allowance = &allowance_;
  }

  static std::string Bulk(std::size_t size) {
    return "$" + std::to_string(size) + "\r\n" + std::string(size, 'x') + "\r\n";
  }
  void Feed(const std::string& bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 1000) {
      ASSERT_TRUE(parser_.Feed(std::string_view(bytes).substr(at, 1000), *this).ok());
    }
  }
  Command& Ask(Nature nature, const std::string& replies) {
    batch_.Add(nature, "key", {"COMMAND", "key"});
    Feed(replies);
    return batch_.commands.back();
  }
  void ExpectNoCost() const {
    EXPECT_EQ(allowance_, kAllowance);
    EXPECT_EQ(account_.used(), 0);
  }

  Account account_;
  Allowance allowance_ = kAllowance;
  CommandBatch batch_{std::make_shared<CallContext>()};
  Answer answer_;

 private:
  absl::Status MakeRoom(std::uint64_t bytes, std::uint64_t elements) override {
    return answer_.MakeRoom(*batch_.call, batch_.commands.back(),
                            {bytes, elements, parser_.measure().is_error});
  }
  void OnReply(const absl::Status& skipped, Reply& reply) override {
    answer_.Take(*batch_.call, batch_.commands.back(), skipped, reply);
  }

  ReplyParser parser_;
};

TEST_F(AnswerTest, AKeptReplyCostsUntilItsCommandIsTriedAgain) {
  Command& command = Ask(Nature::kRead, Bulk(100'000));
  EXPECT_EQ(allowance_, kAllowance - 100'000);
  EXPECT_EQ(account_.used(), 100'000 - kPrepaidReplyBytes);
  batch_.ResetOutcome(command);
  ExpectNoCost();
  EXPECT_LT(command.reply.text.capacity(), 100);
}

TEST_F(AnswerTest, AReplyThatIsCutCostsNothing) {
  Ask(Nature::kRead, Bulk(100'000).substr(0, 50'000));
  EXPECT_GT(account_.used(), 50'000);
  answer_.GiveBack();
  ExpectNoCost();
}

TEST_F(AnswerTest, AReplyThatIsDroppedCostsNothingFromThatMoment) {
  const Command& command = Ask(Nature::kRead, "*2\r\n" + Bulk(600'000) + "$600000\r\n");
  ExpectNoCost();
  Feed(std::string(600'000, 'x') + "\r\n");
  EXPECT_EQ(ReasonOf(command.status), Reason::kTooLarge);
  EXPECT_TRUE(command.large_reply);

  account_.SetLimit(150'000);
  EXPECT_EQ(ReasonOf(Ask(Nature::kRead, "*2\r\n" + Bulk(100'000) + Bulk(100'000)).status),
            Reason::kOverloaded);
  ExpectNoCost();
}

TEST_F(AnswerTest, AReplyThatIsTooDeepCostsNothing) {
  std::string deep = "*2\r\n" + Bulk(5000);
  for (int i = 0; i < 40; ++i) deep += "*1\r\n";
  EXPECT_EQ(ReasonOf(Ask(Nature::kRead, deep + ":1\r\n").status), Reason::kTooLarge);
  ExpectNoCost();
}

TEST_F(AnswerTest, ALongRefusalIsNotTakenForACommandThatRan) {
  account_.SetLimit(0);
  allowance_ = 0;
  const Command& command = Ask(Nature::kWrite, "-MOVED 1 " + std::string(300, 'h') + ":1\r\n");
  EXPECT_TRUE(command.status.ok());
  EXPECT_TRUE(command.reply.is_error());
}

TEST_F(AnswerTest, AFullLedgerLosesNoSmallReplyOfAWrite) {
  account_.SetLimit(0);
  EXPECT_TRUE(Ask(Nature::kWrite, Bulk(1000)).status.ok());
  const absl::Status lost = Ask(Nature::kWrite, Bulk(2000)).status;
  EXPECT_EQ(ReasonOf(lost), Reason::kTooLarge);
  EXPECT_TRUE(MayHaveApplied(lost));
  EXPECT_EQ(ReasonOf(Ask(Nature::kRead, Bulk(1000)).status), Reason::kOverloaded);

  std::string queued = "+OK\r\n";
  std::string results = "*100\r\n";
  batch_.BeginTransaction();
  for (int i = 0; i < 100; ++i) {
    batch_.Add(Nature::kWrite, "key", {"SET", "key", "1"});
    queued += "+QUEUED\r\n";
    results += "+OK\r\n";
  }
  batch_.CommitTransaction();
  Feed(queued + results);
  EXPECT_THAT(batch_.commands.back().reply.items, testing::SizeIs(100));
}

TEST_F(AnswerTest, AReplyWithNoAllowanceIsStillCharged) {
  batch_.allowance = nullptr;
  Ask(Nature::kRead, Bulk(100'000));
  EXPECT_EQ(account_.used(), 100'000 - kPrepaidReplyBytes);
}

TEST_F(AnswerTest, NoReplyHoldsMuchMoreThanItIsChargedFor) {
  const Command& array = Ask(Nature::kRead, "*2\r\n" + Bulk(300'000) + Bulk(10));
  EXPECT_LT(array.reply.items.at(0).text.capacity(), 300'100);
  // The reply to ASKING is dropped, and must not leave its buffer to the next.
  batch_.Add(Nature::kRead, "key", {"GET", "key"});
  batch_.commands.back().asking = true;
  Feed(Bulk(50'000) + Bulk(3));
  EXPECT_EQ(batch_.commands.back().reply.text, "xxx");
  EXPECT_LT(batch_.commands.back().reply.text.capacity(), 100);
}

TEST(PushChargeTest, ChargesALargeMessageWhileItArrives) {
  constexpr std::size_t kMiB = 1 << 20;
  Account account(3 * kMiB);
  PushCharge push;
  EXPECT_TRUE(push.MakeRoom(&account, {.bytes = kMiB}).ok());
  EXPECT_EQ(account.used(), 0);
  EXPECT_TRUE(push.MakeRoom(&account, {.bytes = kMiB}).ok());
  EXPECT_EQ(account.used(), 2 * kMiB);
  EXPECT_EQ(ReasonOf(push.MakeRoom(&account, {.bytes = 2 * kMiB})), Reason::kOverloaded);
  EXPECT_EQ(account.used(), 0);
}

}  // namespace
}  // namespace cistern::redis
