#include "service/rpc/callers/uploads.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <deque>

namespace cistern::service::rpc {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using Kind = Upload::Kind;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr Uploads::Sizes kSizes = {.request = 16 * kMiB, .window = kMiB / 4};

struct FakeUpload final : Upload {
  explicit FakeUpload(Kind kind) : Upload(kind) {}
  void StartReading() override { started = true; }
  void Refuse(const absl::Status& /*why*/) override { refused = true; }

  bool started = false;
  bool refused = false;
};

class UploadsTest : public testing::Test {
 protected:
  void Open(Kind kind, int count) {
    for (int i = 0; i < count; ++i) uploads_.Read(calls_.emplace_back(kind));
  }
  void Pass(Duration time, std::size_t received = 0) {
    uploads_.Review(now_ += time, kSizes, [&] { return received; });
  }
  void CutTo(std::size_t bytes) { uploads_.CutTo(bytes, kSizes, absl::AbortedError("full")); }
  auto started() const { return std::ranges::count_if(calls_, &FakeUpload::started); }
  auto refused() const { return std::ranges::count_if(calls_, &FakeUpload::refused); }
  double held_mib() const { return static_cast<double>(uploads_.Held().value_or(0)) / kMiB; }

  std::deque<FakeUpload> calls_;
  Uploads uploads_;
  TimePoint now_;
};

TEST_F(UploadsTest, WhatRefusedCallsSentFadesBesideAnIdleStream) {
  Open(Kind::kManyRequests, 1);
  for (int i = 0; i < 1000; ++i) uploads_.NoteUnread();
  Pass(milliseconds(10), 16 * kMiB);
  Pass(seconds(2));
  EXPECT_EQ(held_mib(), 0);
}

TEST_F(UploadsTest, UnaryCallsTakeTurnsInOrderAndStreamsTakeNone) {
  Open(Kind::kUnary, 6);
  Open(Kind::kManyRequests, 10);
  EXPECT_EQ(started(), 14);
  EXPECT_TRUE(uploads_.EndRead(calls_[2], 100));
  EXPECT_TRUE(calls_[4].started);
  EXPECT_FALSE(calls_[5].started);
}

TEST_F(UploadsTest, OnlyACallThatIsNotBeingReadCanBeRemoved) {
  Open(Kind::kUnary, 5);
  EXPECT_FALSE(uploads_.Remove(calls_[0]));
  EXPECT_TRUE(uploads_.Remove(calls_[4]));
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(uploads_.EndRead(calls_[i], std::nullopt));
  EXPECT_EQ(started(), 4);
  EXPECT_EQ(uploads_.Held(), std::nullopt);
}

TEST_F(UploadsTest, SilentReadsDoubleUntilAllHaveBegun) {
  Open(Kind::kUnary, 100);
  Pass(milliseconds(10));
  Pass(milliseconds(240));
  EXPECT_EQ(started(), 4);
  for (const int expected : {8, 16, 32, 64, 100}) {
    Pass(milliseconds(250));
    EXPECT_EQ(started(), expected);
  }
}

TEST_F(UploadsTest, SlowLargeReadsLetOneMoreBegin) {
  Open(Kind::kUnary, 100);
  Pass(milliseconds(10), 20 * kMiB);
  for (int i = 0; i < 10; ++i) Pass(milliseconds(250), kMiB);
  EXPECT_EQ(started(), 5);
}

TEST_F(UploadsTest, HoldsWhatHasComeAndIsNotWhole) {
  Open(Kind::kManyRequests, 2);
  Pass(milliseconds(10), 20 * kMiB);
  EXPECT_NEAR(held_mib(), 20, 0.1);
  EXPECT_TRUE(uploads_.EndRead(calls_[0], 12 * kMiB));
  Pass(milliseconds(10));
  EXPECT_NEAR(held_mib(), 8, 0.3);
  Pass(seconds(10));
  EXPECT_NEAR(held_mib(), 8, 0.6) << "a stalled upload still counts";
}

TEST_F(UploadsTest, APausedStreamHoldsAWindowAtMost) {
  Open(Kind::kManyRequests, 8);
  Open(Kind::kOneRequest, 8);
  for (FakeUpload& call : calls_) EXPECT_TRUE(uploads_.EndRead(call, 10));
  Pass(milliseconds(10), 100 * kMiB);
  EXPECT_EQ(held_mib(), 2);
}

TEST_F(UploadsTest, WhatACancelledCallMayHaveHeldFades) {
  Open(Kind::kManyRequests, 2);
  Pass(milliseconds(10), 30 * kMiB);
  EXPECT_TRUE(uploads_.EndRead(calls_[0], std::nullopt));
  Pass(milliseconds(10));
  EXPECT_NEAR(held_mib(), 30, 0.1) << "it may have held nothing";
  for (int i = 0; i < 1000; ++i) Pass(milliseconds(10));
  EXPECT_NEAR(held_mib(), 14, 1);
}

TEST_F(UploadsTest, AMonthOfPingsAddsUpToNothing) {
  Open(Kind::kManyRequests, 1);
  for (int i = 0; i < 30 * 24 * 60; ++i) Pass(seconds(60), 200);
  EXPECT_LT(*uploads_.Held(), 2000);
}

TEST_F(UploadsTest, ACutKeepsTheOldestReadsThatMustFit) {
  Open(Kind::kManyRequests, 40);
  Pass(milliseconds(10), 100 * kMiB);
  CutTo(70 * kMiB);
  EXPECT_EQ(refused(), 36);
  EXPECT_FALSE(calls_[3].refused);
  EXPECT_EQ(held_mib(), 64);
  EXPECT_FALSE(uploads_.EndRead(calls_[4], 100));
}

TEST_F(UploadsTest, ACutEndsALoneRequestThatIsOversize) {
  Open(Kind::kUnary, 1);
  Pass(milliseconds(10), 100 * kMiB);
  CutTo(70 * kMiB);
  EXPECT_EQ(refused(), 1);
}

TEST_F(UploadsTest, BytesAreUnseenOnlyIfNoCutFollowsThem) {
  const auto review = [&](std::size_t received) {
    return uploads_.Review(now_ += milliseconds(10), kSizes, [&] { return received; });
  };
  Open(Kind::kManyRequests, 40);
  EXPECT_EQ(review(200 * kMiB), 0);
  CutTo(70 * kMiB);
  EXPECT_EQ(review(kMiB), 0);
  EXPECT_EQ(review(200 * kMiB), 0);
  EXPECT_EQ(review(0), 200 * kMiB);
}

TEST_F(UploadsTest, ACutOfSmallCallsRefusesNoMoreThanItMust) {
  Open(Kind::kUnary, 1000);
  Pass(milliseconds(10));
  CutTo(900 * kOpenCallBytes);
  EXPECT_EQ(refused(), 100);
  EXPECT_TRUE(calls_[900].refused);
}

}  // namespace
}  // namespace cistern::service::rpc
