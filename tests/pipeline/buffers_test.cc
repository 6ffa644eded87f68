#include <gtest/gtest.h>

#include <deque>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "redis/io/fifo.h"
#include "redis/io/read_buffer.h"
#include "redis/protocol/command_batch.h"

namespace cistern::redis {
namespace {

TEST(FifoTest, AgreesWithADeque) {
  std::minstd_rand random(1);
  Fifo<int> fifo;
  std::deque<int> model;
  for (int i = 0; i < 20'000; ++i) {
    const unsigned push_percent = i / 2000 % 2 == 0 ? 60 : 35;
    if (model.empty() || random() % 100 < push_percent) {
      fifo.Push(i);
      model.push_back(i);
    } else {
      ASSERT_EQ(fifo.Pop(), model.front());
      model.pop_front();
    }
    ASSERT_EQ(fifo.size(), model.size());
    ASSERT_EQ(fifo.empty(), model.empty());
    ASSERT_TRUE(model.empty() || fifo[model.size() - 1] == model.back());
  }
}

TEST(ReadBufferTest, IsLargeOnlyWhileMuchIsArriving) {
  ReadBuffer buffer;
  const std::size_t small = buffer.space().size();
  buffer.Adapt(100, /*expects_more=*/true);
  EXPECT_EQ(buffer.space().size(), small);
  buffer.Adapt(small, /*expects_more=*/true);
  EXPECT_GT(buffer.space().size(), small);
  buffer.Adapt(buffer.space().size(), /*expects_more=*/false);
  EXPECT_EQ(buffer.space().size(), small);
}

TEST(BatchWireTest, EachCommandKeepsItsBytesAsTheBatchGrowsAndIsTruncated) {
  std::minstd_rand random(1);
  CommandBatch batch(std::make_shared<CallContext>());
  std::vector<std::string> expected;
  for (int i = 0; i < 200; ++i) {
    const std::string value(random() % 3 == 0 ? random() % 400'000 : 10, static_cast<char>(i));
    batch.Add(Nature::kWrite, "k", {"SET", "k", value});
    Encode(std::vector<std::string_view>{"SET", "k", value}, expected.emplace_back());
    if (random() % 20 == 0) {
      expected.resize(expected.size() - random() % expected.size() / 2);
      batch.Truncate(expected.size());
    }
  }
  ASSERT_EQ(batch.commands.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_TRUE(batch.WireOf(batch.commands[i]) == expected[i]) << i;
  }
}

TEST(BatchWireTest, ALargeCommandIsNotCopiedForThoseAfterIt) {
  const std::string value(1 << 20, 'x');
  CommandBatch batch(std::make_shared<CallContext>());
  batch.Add(Nature::kWrite, "k", {"SET", "k", value});
  const void* first = batch.WireOf(batch.commands[0]).data();
  for (int i = 0; i < 4; ++i) batch.Add(Nature::kWrite, "k", {"SET", "k", value});
  EXPECT_EQ(batch.WireOf(batch.commands[0]).data(), first);
}

}  // namespace
}  // namespace cistern::redis
