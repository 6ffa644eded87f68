#include "redis/routing/fan_out.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "base/errors.h"
#include "spdlog/fmt/fmt.h"

namespace cistern::redis {
namespace {

std::int64_t MergeIntegers(Spread::Merge merge, std::int64_t one, std::int64_t other) {
  switch (merge) {
    case Spread::Merge::kSum:  // Unsigned, since a server may send any number.
      return static_cast<std::int64_t>(static_cast<std::uint64_t>(one) + other);
    case Spread::Merge::kMin:
      return std::min(one, other);
    case Spread::Merge::kMax:
      return std::max(one, other);
    case Spread::Merge::kLogicalAnd:
      return one != 0 && other != 0 ? 1 : 0;
    case Spread::Merge::kLogicalOr:
      return one != 0 || other != 0 ? 1 : 0;
    default:
      return one;
  }
}

void MergeReplies(Spread::Merge merge, Reply& total, Reply& part) {
  if (merge == Spread::Merge::kConcatenate) {
    if (total.is_array()) std::ranges::move(part.items, std::back_inserter(total.items));
  } else {
    total.integer = MergeIntegers(merge, total.integer, part.integer);
    for (std::size_t i = 0; i < std::min(total.items.size(), part.items.size()); ++i) {
      MergeReplies(merge, total.items[i], part.items[i]);
    }
  }
}

Reply AnyReplyAtRandom(std::vector<Command*> commands) {
  thread_local std::minstd_rand random(std::random_device{}());
  std::erase_if(commands, [](const Command* command) { return command->reply.is_nil(); });
  return commands.empty() ? Reply() : std::move(commands[random() % commands.size()]->reply);
}

bool MayHaveChangedItsNode(const Command* command) {
  // The commands that are merged by a logical AND only ask, whatever access they need.
  if (command->nature == Nature::kRead || command->spread.merge == Spread::Merge::kLogicalAnd) {
    return false;
  }
  return command->progress == Command::Progress::kSent ||
         (command->progress == Command::Progress::kAnswered && !command->reply.is_error());
}

// The nodes that have no script to kill say NOTBUSY, and the one that matters says something else.
int Relevance(const Command* command) {
  return command->status.ok() ? 0 : RedisWordOf(command->status) == "NOTBUSY" ? 1 : 2;
}

// `copies` lose their replies.
void MergeOutcomes(Command& original, std::span<Command* const> copies) {
  std::vector<Command*> all = {&original};
  all.insert(all.end(), copies.begin(), copies.end());
  const Spread::Merge merge = original.spread.merge;
  const auto success = std::ranges::find(all, 0, Relevance);
  const absl::Status failure = (*std::ranges::max_element(all, {}, Relevance))->status;

  if (failure.ok() && merge == Spread::Merge::kAnyAtRandom) {
    original.reply = AnyReplyAtRandom(all);
  } else if (failure.ok()) {
    for (Command* copy : copies) MergeReplies(merge, original.reply, copy->reply);
  } else if (merge == Spread::Merge::kOneSucceeded && success != all.end()) {
    original = Command(**success);
  } else if (std::ranges::none_of(all, MayHaveChangedItsNode)) {
    original.status = failure;
  } else {
    // The other reasons would say that nothing was changed.
    original.status = Restate(
        failure, Reason::kOutcomeUnknown,
        fmt::format("the command may have run on only some of the nodes: {}", MessageOf(failure)));
  }
}

}  // namespace

void FanOut::AddCopies(Wave& wave, CommandBatch& batch, CommandRoutes& routes, NodeMap& nodes) {
  const Wave originals = wave;
  wave.clear();
  for (const std::uint32_t original : originals) {
    wave.push_back(original);
    const Spread spread = batch.commands[original].spread;
    if (!spread.fans_out()) continue;
    const auto add_copy = [&](const CommandRoute& route) {
      wave.push_back(batch.commands.size());
      batch.commands.push_back(batch.commands[original]);
      routes.push_back(route);
      original_of_copy_.push_back(original);
    };
    routes[original].slot = nodes.FirstSlot(0);
    for (std::size_t shard = 0; shard < nodes.shard_count(); ++shard) {
      if (shard > 0) add_copy({.slot = nodes.FirstSlot(shard)});
      if (spread.reach != Spread::Reach::kEveryNode) continue;
      for (const Address& address : nodes.ReplicaAddresses(shard)) {
        add_copy(
            {.node = nodes.NodeAt(address, /*may_add=*/true), .chosen = true, .one_replica = true});
      }
    }
  }
}

void FanOut::MergeCopies(CommandBatch& batch, const CommandRoutes& routes) {
  const std::size_t first_copy = batch.commands.size() - original_of_copy_.size();
  for (std::size_t i = 0; i < original_of_copy_.size();) {
    const std::uint32_t original = original_of_copy_[i];
    std::vector<Command*> copies;
    for (; i < original_of_copy_.size() && original_of_copy_[i] == original; ++i) {
      Command& copy = batch.commands[first_copy + i];
      // Scripts run on primaries, so a replica that is down must not keep one from being loaded.
      if (copy.nature == Nature::kScript && routes[first_copy + i].one_replica) continue;
      copies.push_back(&copy);
    }
    MergeOutcomes(batch.commands[original], copies);
  }
  batch.commands.resize(first_copy);
  original_of_copy_.clear();
}

}  // namespace cistern::redis
