// Protobuf's own parser is the reference.

#include "cache/wire/skimmed_batch.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <string>

namespace cistern::cache {
namespace {

// What a run would see of `wire`, as a whole request again. Nothing if it is malformed.
std::optional<v1::BatchRequest> ReadSkimming(const std::string& wire) {
  google::protobuf::Arena arena;
  SkimmedBatch batch(arena);
  if (!batch.rest().ParseFromString(batch.Skim(wire))) return std::nullopt;
  v1::BatchRequest request = batch.fields();
  request.clear_operations();
  batch.ForEach(
      [&](std::string_view key) {
        request.add_operations()->mutable_get()->set_key(std::string(key));
      },
      [&](const v1::Operation& operation) { *request.add_operations() = operation; });
  EXPECT_EQ(batch.size(), static_cast<std::size_t>(request.operations_size()));
  return request;
}

// Returns whether `wire` is well-formed.
bool ExpectTheSameAsProtobuf(const std::string& wire) {
  v1::BatchRequest expected;
  const bool well_formed = expected.ParseFromString(wire);
  const std::optional<v1::BatchRequest> read = ReadSkimming(wire);
  EXPECT_EQ(read.has_value(), well_formed) << testing::PrintToString(wire);
  if (read && well_formed) {
    EXPECT_EQ(read->SerializeAsString(), expected.SerializeAsString());
  }
  return well_formed;
}

v1::BatchRequest RandomBatch(std::mt19937& random) {
  // On both sides of where a length takes another byte, at each level.
  constexpr std::array<std::size_t, 10> kKeySizes = {0, 1, 5, 123, 124, 125, 126, 127, 128, 16384};
  v1::BatchRequest request;
  if (random() % 2 == 0) request.set_cache("sessions");
  request.set_atomic(random() % 4 == 0);
  for (auto left = random() % 6; left > 0; --left) {
    const std::string key(kKeySizes[random() % kKeySizes.size()], static_cast<char>(random()));
    v1::Operation& operation = *request.add_operations();
    const auto kind = random() % 8;
    if (kind == 0) continue;
    if (kind == 1) {
      operation.mutable_exists()->set_key(key);
      continue;
    }
    operation.mutable_get()->set_key(key);
    operation.mutable_get()->set_bypass_near_cache(kind == 2);
    if (kind == 3) operation.mutable_get()->set_cache("sessions");
  }
  return request;
}

TEST(SkimmedBatchTest, LeavesProtobufAllButThePlainGets) {
  v1::BatchRequest request;
  request.set_cache("sessions");
  request.add_operations()->mutable_set()->set_key("a");
  const std::string others = request.SerializeAsString();
  request.add_operations()->mutable_get()->set_key("a");
  request.add_operations()->mutable_get()->set_key(std::string(20'000, 'b'));

  google::protobuf::Arena arena;
  EXPECT_EQ(SkimmedBatch(arena).Skim(request.SerializeAsString()), others);
}

TEST(SkimmedBatchTest, ReadsWhatProtobufReads) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    // Two messages end to end are one, with its fields out of the usual order.
    std::string wire = RandomBatch(random).SerializeAsString();
    wire += RandomBatch(random).SerializeAsString();
    ASSERT_TRUE(ExpectTheSameAsProtobuf(wire));
  }
}

TEST(SkimmedBatchTest, RefusesWhatProtobufRefuses) {
  std::mt19937 random(2);
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string wire = RandomBatch(random).SerializeAsString();
    if (wire.empty()) continue;
    // Near the start, or most changes would fall inside a key.
    wire[random() % std::min<std::size_t>(wire.size(), 24)] = static_cast<char>(random() % 160);
    if (random() % 4 == 0) wire.resize(random() % wire.size());
    refused += ExpectTheSameAsProtobuf(wire) ? 0 : 1;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace cistern::cache
