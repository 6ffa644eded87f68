#include "redis/routing/ordering.h"

#include <algorithm>
#include <bitset>

#include "absl/container/flat_hash_set.h"

namespace cistern::redis {
namespace {

bool MayWrite(const Command& command) { return command.nature != Nature::kRead; }

}  // namespace

std::vector<std::uint32_t> PlanWaves(const CommandBatch& batch, std::span<const Slot> slots) {
  const std::vector<Command>& commands = batch.commands;
  if (commands.size() < 2 || std::ranges::none_of(commands, MayWrite)) return {};
  // Only the keys of a slot that is written, and used more than once, need a look-up.
  std::bitset<kSlotCount> used;
  std::bitset<kSlotCount> shared;
  std::bitset<kSlotCount> written;
  bool contested = false;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Slot slot = slots[i];
    shared[slot] = used[slot];
    used[slot] = true;
    if (MayWrite(commands[i])) written[slot] = true;
    contested |= written[slot] && (shared[slot] || commands[i].key_count == 0);
  }
  if (!contested) return {};

  struct Earliest {
    std::uint32_t read = 0;
    std::uint32_t write = 0;
  };
  absl::flat_hash_map<std::string_view, Earliest, std::hash<std::string_view>> earliest;
  std::vector<std::uint32_t> waves(commands.size());
  std::uint32_t floor = 0;
  std::uint32_t count = 0;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const bool writes = MayWrite(commands[i]);
    const Args keys = written[slots[i]] && shared[slots[i]] ? batch.KeysOf(commands[i]) : Args();
    std::uint32_t wave = floor;
    if (writes && commands[i].key_count == 0) {
      wave = count;
      floor = count + 1;
    }
    for (const std::string_view key : keys) {
      wave = std::max(wave, writes ? earliest[key].write : earliest[key].read);
    }
    for (const std::string_view key : keys) {
      Earliest& next = earliest[key];
      next.write = std::max(next.write, wave + 1);
      if (writes) next.read = wave + 1;
    }
    waves[i] = wave;
    count = std::max(count, wave + 1);
  }
  if (count == 1) waves.clear();
  return waves;
}

std::vector<std::uint32_t> PlanWavesAfterReads(const CommandBatch& batch) {
  const std::vector<Command>& commands = batch.commands;
  if (commands.size() < 2 || std::ranges::none_of(commands, MayWrite)) return {};
  std::vector<std::uint32_t> waves(commands.size());
  std::uint32_t wave = 0;
  // Of the reads in the present wave.
  absl::flat_hash_set<std::string_view, std::hash<std::string_view>> keys_read;
  bool keyless_read = false;
  const auto was_read = [&](std::string_view key) { return keys_read.contains(key); };
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const Args keys = batch.KeysOf(commands[i]);
    if (!MayWrite(commands[i])) {
      keys_read.insert(keys.begin(), keys.end());
      keyless_read |= keys.empty();
    } else if (keyless_read ||
               (keys.empty() ? !keys_read.empty() : std::ranges::any_of(keys, was_read))) {
      ++wave;
      keys_read.clear();
      keyless_read = false;
    }
    waves[i] = wave;
  }
  return waves;
}

void LaterCommands::Add(const Command& command) {
  // Its copies are one command. If it writes, its wave holds no other.
  if (command.spread.fans_out()) return;
  const bool writes = MayWrite(command);
  any_ = true;
  any_write_ |= writes;
  keyless_write_ |= writes && command.key_count == 0;
  for (const std::string_view key : batch_.KeysOf(command)) written_by_key_[key] |= writes;
}

bool LaterCommands::MustFollow(const Command& earlier) const {
  if (keyless_write_) return true;
  if (earlier.key_count == 0) return MayWrite(earlier) ? any_ : any_write_;
  return std::ranges::any_of(batch_.KeysOf(earlier), [&](std::string_view key) {
    const auto found = written_by_key_.find(key);
    return found != written_by_key_.end() && (found->second || MayWrite(earlier));
  });
}

}  // namespace cistern::redis
