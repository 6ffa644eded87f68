// Steps a DispatchMachine by hand. The cluster has two shards: node 0 with the replica 2 serves the
// key "b", and node 1 with the replica 3 serves "a".

#include "redis/routing/dispatch_machine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/errors.h"
#include "tests/routing/plain_map.h"

namespace cistern::redis::test {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;

constexpr char kAskNode0[] = "ASK 15495 127.0.0.1:1";  // For the slot of "a".
constexpr char kMovedToNode0[] = "MOVED 15495 127.0.0.1:1";

class DispatchMachineTest : public testing::Test {
 protected:
  using Progress = Command::Progress;

  DispatchMachineTest() { SetPrimaryOfA(1); }

  void SetPrimaryOfA(int node) {
    PlainLayout layout{{{0, {AddressOfNode(2)}, 0}, {node, {AddressOfNode(3)}, kSlotCount / 2}},
                       std::vector<std::uint16_t>(kSlotCount / 2, 0)};
    layout.shard_of_slot.resize(kSlotCount, 1);
    knowledge_.layout = std::make_shared<PlainLayout>(layout);
  }

  Command& Add(Nature nature, std::string_view key = "") {
    return batch_.commands[batch_.Add(nature, Args(&key, key.empty() ? 0 : 1), Args())];
  }
  void AddWrites(int count, std::string_view key = "a") {
    for (int i = 0; i < count; ++i) Add(Nature::kWrite, key);
  }

  // Resumes past pauses of no length, and describes the action: "1:0,2 0:1" sends the commands 0
  // and 2 to node 1, and the command 1 to node 0. A command that sends ASKING has a question mark.
  std::string Next() {
    using Kind = DispatchMachine::Action::Kind;
    if (!machine_) machine_.emplace(batch_, nodes_.emplace(knowledge_), options_);
    const DispatchMachine::Action action = machine_->Resume(now_);
    for (const NodeNews& news : action.news) {
      news_.push_back(news.kind);
      if (news.node != NodeId::kNone)
        knowledge_.health.at(static_cast<int>(news.node)).sound = false;
    }
    if (action.kind == Kind::kFinish) return "finish";
    if (action.kind != Kind::kSend) {
      now_ += action.pause;
      return action.pause == Duration::zero() ? Next() : "pause " + ToText(action.pause);
    }
    return absl::StrJoin(action.parts, " ", [&](std::string* text, const WavePart& part) {
      const auto describe = [&](std::string* out, std::uint32_t index) {
        absl::StrAppend(out, index, batch_.commands[index].asking ? "?" : "");
      };
      absl::StrAppend(text, static_cast<int>(part.node), ":",
                      absl::StrJoin(part.indices, ",", describe));
    });
  }

  void Answer(std::initializer_list<int> indices, const Reply& reply = {}) {
    for (const int index : indices) {
      batch_.commands.at(index).reply = reply;
      batch_.commands.at(index).progress = Progress::kAnswered;
    }
  }
  void Refuse(std::initializer_list<int> indices, const std::string& error) {
    Answer(indices, {.type = Reply::Type::kError, .text = error});
  }
  void Lose(std::initializer_list<int> indices, Progress progress,
            Reason reason = Reason::kRedisUnreachable) {
    for (const int index : indices) {
      batch_.commands.at(index).status = MakeError(reason, "lost");
      batch_.commands.at(index).progress = progress;
    }
  }
  // Resumes, and expects the end. Gives "OK" or the reason for each command.
  std::string Outcomes() {
    EXPECT_EQ(Next(), "finish");
    return absl::StrJoin(batch_.commands, " ", [](std::string* text, const Command& command) {
      *text += command.status.ok() ? "OK" : Name(ReasonOf(command.status));
    });
  }

  TimePoint now_ = TimePoint() + std::chrono::hours(1);
  Knowledge knowledge_;
  CommandBatch batch_{std::make_shared<CallContext>()};
  DispatchMachine::Options options_{DispatchMachine::Options::Kind::kCluster, "test"};
  std::optional<PlainMap> nodes_;
  std::optional<DispatchMachine> machine_;
  std::vector<NodeNews::Kind> news_;
};

TEST_F(DispatchMachineTest, SplitsABatchByNode) {
  for (const char* key : {"a", "b", "a"}) Add(Nature::kRead, key);
  ASSERT_EQ(Next(), "1:0,2 0:1");
  Answer({0, 1, 2});
  EXPECT_EQ(Outcomes(), "OK OK OK");
  EXPECT_THAT(news_, testing::IsEmpty());
}

TEST_F(DispatchMachineTest, FailsEverythingWithoutATopology) {
  knowledge_.layout = std::make_shared<PlainLayout>();
  knowledge_.discovery_error = MakeError(Reason::kRedisAuthFailed, "refused");
  AddWrites(2);
  EXPECT_EQ(Outcomes(), "REDIS_AUTH_FAILED REDIS_AUTH_FAILED");
}

TEST_F(DispatchMachineTest, FollowsMovedAndAsksForADiscovery) {
  AddWrites(1);
  ASSERT_EQ(Next(), "1:0");
  Refuse({0}, kMovedToNode0);
  ASSERT_EQ(Next(), "0:0");
  EXPECT_THAT(news_, testing::ElementsAre(NodeNews::Kind::kStaleTopology));
}

TEST_F(DispatchMachineTest, DoesNotLetAScriptNameANewNode) {
  Add(Nature::kScript, "a");
  ASSERT_EQ(Next(), "1:0");
  Refuse({0}, "MOVED 15495 127.0.0.1:6");
  ASSERT_EQ(Next(), "pause 2ms");
  EXPECT_EQ(Next(), "1:0");
}

TEST_F(DispatchMachineTest, PausesLongerEachTimeUntilCommandTimeout) {
  knowledge_.command_timeout = milliseconds(300);
  AddWrites(1);
  for (const int pause : {2, 4, 8, 16, 32, 64, 100, 100}) {
    ASSERT_EQ(Next(), "1:0");
    Refuse({0}, "LOADING still");
    ASSERT_EQ(Next(), absl::StrCat("pause ", pause, "ms"));
  }
  ASSERT_EQ(Next(), "1:0");
  Refuse({0}, "LOADING still");
  EXPECT_EQ(Outcomes(), "REDIS_NOT_READY");
  EXPECT_THAT(MessageOf(batch_.commands[0].status),
              HasSubstr("cache test, node 127.0.0.1:2: LOAD"));
}

TEST_F(DispatchMachineTest, StopsInTimeForTheCallerToReadTheCause) {
  batch_.call->deadline = now_ + milliseconds(26);
  AddWrites(1);
  ASSERT_EQ(Next(), "1:0");
  Refuse({0}, "BUSY script");
  EXPECT_EQ(Outcomes(), "REDIS_NOT_READY");
}

TEST_F(DispatchMachineTest, AfterACutRepeatsAllButASentWrite) {
  AddWrites(1, "{a}1");
  Add(Nature::kRead, "{a}2");
  AddWrites(1, "{a}3");
  ASSERT_EQ(Next(), "1:0,1,2");
  Lose({0, 1}, Progress::kSent);
  Lose({2}, Progress::kUnsent);
  ASSERT_EQ(Next(), "1:1,2");
  Answer({1, 2});
  EXPECT_EQ(Outcomes(), "OUTCOME_UNKNOWN OK OK");
}

TEST_F(DispatchMachineTest, WaitsForADiscoveryIfTheTopologyIsOld) {
  knowledge_.checked_at = now_ - std::chrono::seconds(1);
  AddWrites(1);
  ASSERT_EQ(Next(), "1:0");
  Lose({0}, Progress::kNoConnection);
  ASSERT_EQ(Next(), "pause 2ms");
  SetPrimaryOfA(3);
  knowledge_.checked_at = now_;
  EXPECT_EQ(Next(), "3:0");
}

TEST_F(DispatchMachineTest, DoesNotWaitTwiceForANodeThatHasStalled) {
  AddWrites(3);
  ASSERT_EQ(Next(), "1:0");
  Lose({0}, Progress::kSent, Reason::kTimeout);
  EXPECT_EQ(Outcomes(), "OUTCOME_UNKNOWN TIMEOUT TIMEOUT");
}

TEST_F(DispatchMachineTest, DoesNotHoldOtherShardsForASilentOne) {
  knowledge_.health[1] = {.sound = false, .silence = {MakeError(Reason::kTimeout, "silent")}};
  Add(Nature::kRead, "a");
  Add(Nature::kRead, "b");
  ASSERT_EQ(Next(), "0:1");
  Answer({1});
  EXPECT_EQ(Outcomes(), "TIMEOUT OK");
}

TEST_F(DispatchMachineTest, ReadsFromThePrimaryWhenItsReplicaFails) {
  options_.prefer_replica = true;
  Add(Nature::kRead, "a");
  ASSERT_EQ(Next(), "3:0");
  Refuse({0}, "LOADING still");
  EXPECT_EQ(Next(), "1:0");
  EXPECT_THAT(news_, testing::ElementsAre(NodeNews::Kind::kFailedReads));
}

TEST_F(DispatchMachineTest, MergesTheRepliesOfEveryNode) {
  Add(Nature::kRead).spread = {Spread::Reach::kEveryNode, Spread::Merge::kSum};
  ASSERT_EQ(Next(), "0:0 2:1 1:2 3:3");
  Answer({0, 1, 2, 3}, {.type = Reply::Type::kInteger, .integer = 2});
  EXPECT_EQ(Outcomes(), "OK");
  EXPECT_EQ(batch_.commands[0].reply.integer, 8);
}

TEST_F(DispatchMachineTest, SendsFollowersWhereTheirLeaderRan) {
  AddWrites(3);
  ASSERT_EQ(Next(), "1:0");
  Refuse({0}, kAskNode0);
  ASSERT_EQ(Next(), "0:0?");
  Refuse({0}, "WRONGTYPE not a number");
  ASSERT_EQ(Next(), "0:1?,2?");
  Answer({1, 2});
  EXPECT_EQ(Outcomes(), "REDIS_ERROR OK OK");
}

TEST_F(DispatchMachineTest, KeepsFollowersTogetherThoughTheirRedirectsDiffer) {
  AddWrites(5);
  ASSERT_EQ(Next(), "1:0");
  Answer({0});
  ASSERT_EQ(Next(), "1:1,2,3,4");
  Answer({1});
  Refuse({2, 3}, kAskNode0);
  Refuse({4}, "MOVED 15495 127.0.0.1:5");
  ASSERT_EQ(Next(), "0:2?");
  Answer({2});
  EXPECT_EQ(Next(), "0:3?,4?");
}

TEST_F(DispatchMachineTest, RepeatsAReadThatRanAfterARefusedWrite) {
  Allowance allowance = 0;
  AddWrites(2);
  Add(Nature::kRead, "a").allowance = &allowance;
  ASSERT_EQ(Next(), "1:0");
  Answer({0});
  ASSERT_EQ(Next(), "1:1,2");
  Refuse({1}, "NOREPLICAS too few");
  Answer({2}, {.type = Reply::Type::kBulk, .text = "early"});
  batch_.commands[2].reply_allowance = 5;
  ASSERT_EQ(Next(), "pause 2ms");
  ASSERT_EQ(Next(), "1:1");
  Answer({1});
  EXPECT_EQ(Next(), "1:2");
  EXPECT_EQ(allowance, 5);
}

TEST_F(DispatchMachineTest, FailsARefusedWriteRatherThanLetItOvertake) {
  AddWrites(3);
  ASSERT_EQ(Next(), "1:0");
  Answer({0});
  ASSERT_EQ(Next(), "1:1,2");
  Refuse({1}, "BUSY script");
  Answer({2});
  EXPECT_EQ(Outcomes(), "OK REDIS_NOT_READY OK");
  EXPECT_FALSE(MayHaveApplied(batch_.commands[1].status));
}

TEST_F(DispatchMachineTest, ACommandThatTheAclDeniesHoldsUpNoRedirect) {
  AddWrites(4);
  ASSERT_EQ(Next(), "1:0");
  Answer({0});
  ASSERT_EQ(Next(), "1:1,2,3");
  Refuse({1}, kAskNode0);
  Refuse({2}, "NOPERM this user has no permissions to run the 'getdel' command");
  Lose({3}, Progress::kAnswered, Reason::kRedisError);  // As a connection denies MULTI.
  ASSERT_EQ(Next(), "0:1?");
  Answer({1});
  EXPECT_EQ(Outcomes(), "OK OK REDIS_ERROR REDIS_ERROR");
}

TEST_F(DispatchMachineTest, GivesUpOnEndlessRedirectsInAFewRoundTrips) {
  knowledge_.command_timeout = Duration::zero();
  AddWrites(1000);
  int round_trips = 0;
  for (std::string sent = Next(); sent != "finish"; sent = Next()) {
    ASSERT_LT(++round_trips, 20);
    const int first = std::stoi(sent.substr(2));
    const int last = sent.find(',') == std::string::npos ? first : 999;
    for (int index = first; index <= last; ++index) Refuse({index}, kMovedToNode0);
  }
  EXPECT_EQ(ReasonOf(batch_.commands.back().status), Reason::kRedisNotReady);
}

}  // namespace
}  // namespace cistern::redis::test
