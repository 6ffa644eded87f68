// Protobuf's own serializer is the reference.

#include "cache/wire/encoded_response.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"

namespace cistern::cache {
namespace {

using Of = EncodedResponse::Of;
using Text = std::optional<std::string>;

Value ValueOf(Text text) {
  Value value;
  if (text) value.Own(*std::move(text));
  return value;
}

// A miss, and sizes around those where a length takes another byte or a value is kept apart.
std::vector<Text> AwkwardValues() {
  std::vector<Text> values = {std::nullopt};
  for (const int limit : {12, 128, 1 << 14, 1 << 16, 1 << 21}) {
    for (int size = limit - 12; size <= limit; ++size) {
      values.emplace_back(std::string(size, static_cast<char>(size)));
    }
  }
  return values;
}

v1::GetResponse ResponseFor(const Text& value) {
  v1::GetResponse response;
  response.set_found(value.has_value());
  response.set_value(value.value_or(""));
  return response;
}

void ExpectBytesOf(const google::protobuf::Message& expected, EncodedResponse& response) {
  EXPECT_EQ(response.size(), expected.ByteSizeLong());
  EXPECT_TRUE(absl::StrJoin(response.TakePieces(), "") == expected.SerializeAsString());
  EXPECT_EQ(response.size(), 0U);
}

TEST(EncodedResponseTest, WritesAGetResponse) {
  for (const Text& value : AwkwardValues()) {
    EncodedResponse response;
    response.AddValue(Of::kGet, ValueOf(value));
    ExpectBytesOf(ResponseFor(value), response);
  }
}

TEST(EncodedResponseTest, WritesAGetManyResponse) {
  EncodedResponse response;
  v1::GetManyResponse expected;
  for (const Text& value : AwkwardValues()) {
    response.AddValue(Of::kGetMany, ValueOf(value));
    *expected.add_results() = ResponseFor(value);
  }
  ExpectBytesOf(expected, response);
}

TEST(EncodedResponseTest, WritesABatchResponseAndReadsItBack) {
  EncodedResponse response;
  v1::BatchResponse expected;
  for (const Text& value : AwkwardValues()) {
    response.AddValue(Of::kBatch, ValueOf(value));
    *expected.add_results()->mutable_get() = ResponseFor(value);
    v1::Result& other = *expected.add_results();
    other.mutable_get_and_delete()->set_value(value.value_or(""));
    response.AddResult(v1::Result::kGetAndDeleteFieldNumber, other.get_and_delete());
  }
  v1::BatchResponse summary;
  summary.set_failed_count(3);
  response.Merge(summary);
  expected.set_failed_count(3);

  const v1::BatchResponse read_back = response.TakeBatchResponse();
  response.Merge(read_back);
  ExpectBytesOf(expected, response);
}

TEST(EncodedResponseTest, DoesNotCopyALargeValue) {
  std::string value(1 << 20, 'x');
  const void* bytes = value.data();
  EncodedResponse response;
  response.AddValue(Of::kGet, ValueOf(std::move(value)));
  EXPECT_EQ(response.TakePieces().at(1).data(), bytes);
}

TEST(EncodedResponseTest, HoldsLittleMoreThanItsSize) {
  for (const auto& [count, size] : {std::pair{1, 64 << 10}, std::pair{33, 32 << 10}}) {
    EncodedResponse response;
    response.Expect(1 << 20);
    for (int i = 0; i < count; ++i) response.AddValue(Of::kBatch, ValueOf(std::string(size, 'x')));
    const std::size_t bytes = response.size();
    std::size_t held = 0;
    for (const std::string& piece : response.TakePieces()) held += piece.capacity();
    EXPECT_LT(held, bytes + bytes / 10) << count;
  }
}

}  // namespace
}  // namespace cistern::cache
