// The input is a reply to COMMAND, then commands to look up in it.

#include <algorithm>

#include "redis/commands/command_table.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/parse_replies.h"

void cistern::test::Fuzz(std::string_view input) {
  const std::vector<redis::Reply> replies = ParseReplies(input);
  if (replies.empty()) return;
  const auto table = redis::CommandTable::FromReply(replies[0]);
  if (!table.ok()) return;
  for (const redis::Reply& command : replies) {
    std::vector<std::string_view> args;
    args.reserve(command.items.size());
    for (const redis::Reply& arg : command.items) args.emplace_back(arg.text);
    if (args.empty()) continue;
    const auto info = (*table)->Describe(args);
    if (!info.ok()) continue;
    for (const std::string_view key : info->keys) {
      Require(std::find(args.begin() + 1, args.end(), key) != args.end(), "a key is an argument");
    }
    Require(!info->block || *info->block == kOff || *info->block > Duration::zero(),
            "a block time is positive, or for ever");
  }
}
