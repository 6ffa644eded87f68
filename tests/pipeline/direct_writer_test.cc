#include "redis/io/direct_writer.h"

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>

namespace cistern::redis {
namespace {

// Steps through the orders in which the writer's thread and the loop can meet.
class DirectWriterTest : public testing::Test {
 protected:
  static constexpr Duration kTimeout = std::chrono::seconds(2);
  static constexpr char kWire[] = "*2\r\n$3\r\nGET\r\n$1\r\nk\r\n";

  DirectWriterTest() { EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets_.data()), 0); }
  ~DirectWriterTest() override {
    for (const int socket : sockets_) close(socket);
  }

  bool Begin(std::string_view key = "k") {
    const auto batch = std::make_shared<CommandBatch>(std::make_shared<CallContext>());
    batch->Add(Nature::kRead, "k", {"GET", key});
    Exchange exchange = Exchange::Whole(batch, [] {});
    const bool begun = writer_.Begin(exchange, now_, kTimeout, bytes_);
    EXPECT_EQ(batch->commands[0].progress == Command::Progress::kSent, begun);
    return begun;
  }
  bool Finish() { return writer_.Finish(sockets_[0], bytes_); }

  const TimePoint now_{std::chrono::hours(1)};
  std::array<int, 2> sockets_{};
  DirectWriter writer_;
  DirectWriter::Bytes bytes_;
  std::string unwritten_;
};

TEST_F(DirectWriterTest, WritesWithoutTheLoop) {
  writer_.Allow(now_, now_ + kTimeout);
  ASSERT_TRUE(Begin());
  EXPECT_FALSE(Finish());
  std::array<char, 100> received{};
  ASSERT_GT(recv(sockets_[1], received.data(), received.size() - 1, 0), 0);
  EXPECT_STREQ(received.data(), kWire);
  EXPECT_EQ(writer_.TakeOver()->at, now_);
  EXPECT_TRUE(writer_.ReclaimSocket(unwritten_));
  EXPECT_EQ(unwritten_, "");
}

TEST_F(DirectWriterTest, NeedsAPermissionForEachSmallWrite) {
  EXPECT_FALSE(Begin());
  writer_.Allow(now_, now_);
  EXPECT_FALSE(writer_.TakeOver());
  EXPECT_FALSE(Begin());
  writer_.Allow(now_, now_);
  EXPECT_FALSE(Begin(std::string(5000, 'k')));
  ASSERT_TRUE(Begin());
  Finish();
  EXPECT_FALSE(Begin());
}

TEST_F(DirectWriterTest, RefusesIfTheLoopWouldSleepThroughTheTimeout) {
  for (const TimePoint next_check : {kNever, now_ + 2 * kTimeout}) {
    writer_.Allow(now_, next_check);
    EXPECT_FALSE(Begin());
  }
}

TEST_F(DirectWriterTest, LeavesALongIdleConnectionToTheLoop) {
  writer_.Allow(now_ - 2 * kLongIdle, now_);
  EXPECT_FALSE(Begin());
  writer_.Allow(now_ - kLongIdle, now_);
  EXPECT_TRUE(Begin());
}

TEST_F(DirectWriterTest, AReplyMayComeBeforeTheWriterHasFinished) {
  writer_.Allow(now_, now_);
  ASSERT_TRUE(Begin());
  EXPECT_TRUE(writer_.TakeOver());
  writer_.Allow(now_, now_);
  EXPECT_FALSE(Begin());
  EXPECT_FALSE(Finish());
  EXPECT_TRUE(Begin());
}

TEST_F(DirectWriterTest, ALoopThatNeedsTheSocketIsResumed) {
  writer_.Allow(now_, now_);
  ASSERT_TRUE(Begin());
  EXPECT_TRUE(writer_.TakeOver());
  EXPECT_FALSE(writer_.ReclaimSocket(unwritten_));
  EXPECT_TRUE(Finish());
  EXPECT_TRUE(writer_.ReclaimSocket(unwritten_));
}

TEST_F(DirectWriterTest, WhatTheSocketDoesNotTakeIsLeftToTheLoop) {
  while (WriteAtOnce(sockets_[0], std::string(4096, 'x')) > 0) {
  }
  writer_.Allow(now_, now_);
  ASSERT_TRUE(Begin());
  EXPECT_TRUE(Finish());
  EXPECT_TRUE(writer_.TakeOver());
  EXPECT_TRUE(writer_.ReclaimSocket(unwritten_));
  EXPECT_EQ(unwritten_, kWire);
}

}  // namespace
}  // namespace cistern::redis
