#include "redis/commands/corrections.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "absl/strings/numbers.h"
#include "redis/commands/options.h"

namespace cistern::redis {
namespace {

using Scope = CommandInfo::Scope;

// For ever, unless Redis is sure to stop waiting: it may read what this cannot, and 7.0 rounds a
// timeout below a millisecond down to zero, which has no end.
Duration BlockTime(std::string_view text, Duration unit) {
  double count = 0;
  if (!absl::SimpleAtod({text.data(), text.size()}, &count)) return kOff;
  const auto time = count * unit;
  const bool finite =
      std::isfinite(count) && time >= std::chrono::milliseconds(1) && time < std::chrono::years(1);
  return finite ? std::chrono::duration_cast<Duration>(time) : kOff;
}

void BlocksForLastSeconds(Args args, CommandInfo& info) {
  info.block = BlockTime(args.back(), std::chrono::seconds(1));
}

void BlocksForFirstSeconds(Args args, CommandInfo& info) {
  if (args.size() > 1) info.block = BlockTime(args[1], std::chrono::seconds(1));
}

void BlocksForLastMilliseconds(Args args, CommandInfo& info) {
  info.block = BlockTime(args.back(), std::chrono::milliseconds(1));
}

void ReadsStreams(Args args, CommandInfo& info) {
  const Args keys_and_ids = AfterOption(args, 1, "STREAMS");
  const Args keys = keys_and_ids.first(keys_and_ids.size() / 2);
  info.keys.assign(keys.begin(), keys.end());
  const Args timeout = AfterOption(args, 1, "BLOCK");
  info.block.reset();
  if (!timeout.empty()) info.block = BlockTime(timeout[0], std::chrono::milliseconds(1));
}

template <std::size_t kFirstOption>
void MayStore(Args args, CommandInfo& info) {
  info.keys.clear();
  if (args.size() > 1) info.keys.push_back(args[1]);
  for (const std::string_view option : {"STORE", "STOREDIST"}) {
    const Args target = AfterOption(args, kFirstOption, option);
    if (!target.empty()) info.keys.push_back(target[0]);
  }
}

void Migrates(Args args, CommandInfo& info) {
  const Args keys = AfterOption(args, 6, "KEYS");
  if (!keys.empty()) info.keys.assign(keys.begin(), keys.end());
}

void MayCopyAcross(Args args, CommandInfo& info) {
  if (!AfterOption(args, 3, "DB").empty()) info.other_database = info.dangerous = true;
}

struct Correction {
  std::vector<std::string_view> names;
  void (*apply)(CommandRule& rule);
};

// Later rows win.
const std::vector<Correction>& Corrections() {
  static const auto& corrections = *new std::vector<Correction>{
      // No flag says that a command changes its connection. Any subcommand of CLIENT may.
      {{"ASKING", "AUTH", "CLIENT", "HELLO", "MONITOR", "PSYNC", "QUIT", "READONLY", "READWRITE",
        "REPLCONF", "RESET", "SCRIPT DEBUG", "SELECT", "SYNC"},
       [](CommandRule& rule) { rule.info.scope = Scope::kNever; }},
      {{"CLIENT GETNAME", "CLIENT ID", "CLIENT INFO", "CLIENT KILL", "CLIENT LIST", "CLIENT PAUSE",
        "CLIENT UNBLOCK", "CLIENT UNPAUSE"},
       [](CommandRule& rule) { rule.info.scope = Scope::kAny; }},
      {{"DISCARD", "EXEC", "MULTI", "UNWATCH", "WAIT", "WAITAOF", "WATCH"},
       [](CommandRule& rule) { rule.info.scope = Scope::kSession; }},
      {{"PSUBSCRIBE", "PUNSUBSCRIBE", "SSUBSCRIBE", "SUBSCRIBE", "SUNSUBSCRIBE", "UNSUBSCRIBE"},
       [](CommandRule& rule) { rule.info.scope = Scope::kSubscribe; }},

      // A command with neither flag counts as a write. These change nothing.
      {{"CLIENT GETNAME",  "CLIENT ID",     "CLIENT INFO",    "CLIENT LIST",   "CLUSTER INFO",
        "CLUSTER KEYSLOT", "CLUSTER NODES", "CLUSTER SHARDS", "CLUSTER SLOTS", "COMMAND",
        "CONFIG GET",      "DISCARD",       "ECHO",           "INFO",          "LASTSAVE",
        "MULTI",           "PING",          "PUBSUB",         "ROLE",          "TIME",
        "UNWATCH",         "WAIT",          "WAITAOF",        "WATCH"},
       [](CommandRule& rule) { rule.info.nature = Nature::kRead; }},
      // Even a read-only script can reach another database.
      {{"EVAL", "EVALSHA", "EVALSHA_RO", "EVAL_RO", "FCALL", "FCALL_RO", "FUNCTION", "SCRIPT"},
       [](CommandRule& rule) { rule.info.nature = Nature::kScript; }},

      {{"FLUSHALL", "FLUSHDB", "FUNCTION FLUSH", "FUNCTION RESTORE", "MOVE", "SWAPDB"},
       [](CommandRule& rule) { rule.info.dangerous = true; }},
      {{"FLUSHALL", "MOVE", "SWAPDB"}, [](CommandRule& rule) { rule.info.other_database = true; }},
      {{"COPY"}, [](CommandRule& rule) { rule.refine = MayCopyAcross; }},
      {{"FLUSHALL", "FLUSHDB", "FUNCTION DELETE", "FUNCTION FLUSH", "FUNCTION LOAD",
        "FUNCTION RESTORE", "SCRIPT FLUSH", "SCRIPT LOAD"},
       [](CommandRule& rule) { rule.info.every_primary = true; }},

      // Nothing says where a timeout is.
      {{"BLMOVE", "BLPOP", "BRPOP", "BRPOPLPUSH", "BZPOPMAX", "BZPOPMIN"},
       [](CommandRule& rule) { rule.refine = BlocksForLastSeconds; }},
      {{"BLMPOP", "BZMPOP"}, [](CommandRule& rule) { rule.refine = BlocksForFirstSeconds; }},
      {{"WAIT", "WAITAOF"}, [](CommandRule& rule) { rule.refine = BlocksForLastMilliseconds; }},
      {{"XREAD", "XREADGROUP"}, [](CommandRule& rule) { rule.refine = ReadsStreams; }},

      // Keys that no specification finds.
      {{"SORT"}, [](CommandRule& rule) { rule.refine = MayStore<2>; }},
      {{"GEORADIUS"}, [](CommandRule& rule) { rule.refine = MayStore<6>; }},
      {{"GEORADIUSBYMEMBER"}, [](CommandRule& rule) { rule.refine = MayStore<5>; }},
      {{"MIGRATE"},
       [](CommandRule& rule) {
         rule.key_specs = {{.index = 3}};
         rule.refine = Migrates;
       }},

      // Redis 6 has no specifications at all.
      {{"EVAL", "EVALSHA"},
       [](CommandRule& rule) { rule.key_specs = {{.index = 2, .count_at = 0, .first = 1}}; }},
      {{"ZDIFF", "ZINTER", "ZUNION"},
       [](CommandRule& rule) { rule.key_specs = {{.index = 1, .count_at = 0, .first = 1}}; }},
      {{"ZDIFFSTORE", "ZINTERSTORE", "ZUNIONSTORE"},
       [](CommandRule& rule) {
         rule.key_specs = {{.index = 1}, {.index = 2, .count_at = 0, .first = 1}};
       }},
      {{"MEMORY USAGE"}, [](CommandRule& rule) { rule.key_specs = {{.index = 2}}; }},
  };
  return corrections;
}

}  // namespace

void Correct(std::string_view name, CommandRule& rule) {
  for (const Correction& correction : Corrections()) {
    if (std::ranges::count(correction.names, name) > 0) correction.apply(rule);
  }
}

std::vector<std::string_view> CorrectedSubcommands(std::string_view container) {
  std::vector<std::string_view> subcommands;
  for (const Correction& correction : Corrections()) {
    for (const std::string_view name : correction.names) {
      if (name.starts_with(container) && name.find(' ') == container.size()) {
        subcommands.push_back(name);
      }
    }
  }
  return subcommands;
}

}  // namespace cistern::redis
