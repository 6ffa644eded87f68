#include "tests/commands/effect_checker.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/escaping.h"
#include "tests/support/replication.h"

namespace cistern::test {
namespace {

// Keys of each type, named after the groups of COMMAND DOCS, and keys named like options. PFCOUNT
// is a read that stores its count in the value, so that is done beforehand.
constexpr char kFill[] = R"(
  redis.call('FLUSHALL')
  for _, n in ipairs{'1', '2'} do
    redis.call('MSET', 'string' .. n, '1', 'bitmap' .. n, 'a')
    redis.call('RPUSH', 'list' .. n, '1', '2', 'a')
    redis.call('SADD', 'set' .. n, 0, 1, n)
    redis.call('ZADD', 'sorted-set' .. n, 1, 'a', 2, 'b')
    redis.call('HSET', 'hash' .. n, 'a', 1, 'b', 2)
    redis.call('GEOADD', 'geo' .. n, 0, 0, 'a', 1, 1, 'b', 0, 1, '0', 1, 0, '1')
    redis.call('PFADD', 'hyperloglog' .. n, n)
    redis.call('PFCOUNT', 'hyperloglog' .. n)
  end
  for _, key in ipairs{'stream1', 'stream2', 'BLOCK', 'STREAMS'} do
    redis.call('XADD', key, '1-1', 'a', 1)
    redis.call('XGROUP', 'CREATE', key, 'g', key == 'stream1' and '0' or '$')
  end
  redis.pcall('ARSET', 'array1', 0, 'a', 'b')
  redis.call('RPUSH', 'STORE', 2, 1)
  redis.call('SET', 'DB', 1, 'PXAT', '9999999999999')
  redis.call('SET', 'string1\0', 1)
  redis.call('SELECT', 1)
  redis.call('MSET', 'string1', 'other', 'list1', 'other')
)";

// SORT_RO changes the encoding of a sorted set, which DUMP would show.
constexpr char kSnapshot[] = R"(
  local rows = {}
  for database = 0, 2 do
    redis.call('SELECT', database)
    for _, key in ipairs(redis.call('KEYS', '*')) do
      local value = redis.call('TYPE', key).ok ~= 'zset' and redis.call('DUMP', key) or
                    table.concat(redis.call('ZRANGE', key, 0, -1, 'WITHSCORES'), ' ')
      table.insert(rows, database .. ' ' .. key)
      table.insert(rows, redis.sha1hex(value) .. redis.call('PEXPIRETIME', key))
    end
  end
  return rows
)";

}  // namespace

EffectChecker::EffectChecker(RedisServer& redis) : redis_(redis) {
  Refill();
  before_ = TakeSnapshot();
}

std::vector<std::string> EffectChecker::KeyNames() const {
  std::vector<std::string> names = {"absent", "list-absent", "sorted-set-absent", "stream-absent"};
  for (const auto& [place, digest] : before_) names.push_back(place.substr(2));
  return names;
}

std::string EffectChecker::Check(const Line& line, const redis::CommandInfo& expected) {
  if (!Run(line, expected.block.has_value())) return "it blocked";
  if (client_.Run({"ECHO", "next"}) != "next") return "it gave more than one reply";
  if (ConnectionState() != connection_state_) return "it changed its connection";
  const Snapshot after = TakeSnapshot();
  if (after == before_) return "";
  ++changing_count_;
  Refill();
  return JudgeChanges(after, expected);
}

void EffectChecker::Refill() { MustRun(redis_, {"EVAL", kFill, "0"}); }

EffectChecker::Snapshot EffectChecker::TakeSnapshot() {
  const std::vector<RedisReply> rows = MustRun(redis_, {"EVAL", kSnapshot, "0"}).items;
  Snapshot snapshot;
  for (std::size_t i = 0; i < rows.size(); i += 2) snapshot[rows[i].text] = rows[i + 1].text;
  return snapshot;
}

std::string EffectChecker::ConnectionState() {
  const std::string info = client_.Run({"CLIENT", "INFO"}).text;
  std::string state;
  for (const char* field : {" name=", " flags=", " db=", " user=", " resp="}) {
    const std::size_t start = std::min(info.find(field), info.size());
    state += info.substr(start, info.find_first_of(" \n", start + 1) - start);
  }
  return state;
}

bool EffectChecker::Run(const Line& line, bool may_block) {
  // In a transaction a blocking command does its work and does not wait.
  if (may_block) client_.Run({"MULTI"});
  client_.Send(line);
  redis_.Command("PING");  // By its reply, Redis has read the other connection's command too.
  const bool blocked = redis_.Command("CLIENT", "UNBLOCK", client_id_) == 1;
  RedisReply reply = client_.Receive();
  if (may_block) reply = client_.Run({"EXEC"});
  if (!reply.error() && (reply.items.empty() || !reply.items[0].error())) ++accepted_count_;
  return !blocked;
}

std::string EffectChecker::JudgeChanges(const Snapshot& after,
                                        const redis::CommandInfo& expected) const {
  if (expected.nature == redis::Nature::kRead) return "a read changed something";
  Snapshot changed;
  std::ranges::set_symmetric_difference(before_, after, std::inserter(changed, changed.end()));
  for (const auto& [place, digest] : changed) {
    const std::string key = place.substr(2);
    if (place[0] != '0' && !expected.other_database) return "it changed another database";
    if (std::ranges::count(expected.keys, key) == 0 && !expected.writes_all_keys) {
      return "it changed the unnamed key " + absl::CHexEscape(key);
    }
  }
  return "";
}

}  // namespace cistern::test
