#include "cache/operations/expiring_write.h"

#include <string>

#include "cache/operations/ttl.h"

namespace cistern::cache {
namespace {

// ARGV has: whether to set the expiry always, the TTL or nothing, the command, its option or
// nothing, and the pairs. Those go in parts, since Lua can unpack only 8,000 values. PEXPIRE NX
// would not do: it also hits an old key without a TTL, and Redis 6.2 lacks it. A later
// command that the ACL denies is called first, so that its refusal comes before the write.
constexpr std::string_view kExpiringWrite =
    "local due,reply=ARGV[1]=='1' or redis.call('EXISTS',KEYS[1])==0 "
    "local function need(...) "
    "if redis.acl_check_cmd and not redis.acl_check_cmd(...) then redis.call(...) end end "
    "if ARGV[3]=='HINCRBY' then need('HGET',KEYS[1],'') end "
    "if ARGV[2]=='' then need('PERSIST',KEYS[1]) elseif due then need('PEXPIRE',KEYS[1],'1') end "
    "for first=5,#ARGV,2000 do "
    "local last,part=math.min(first+1999,#ARGV) "
    "if ARGV[4]=='' then part=redis.call(ARGV[3],KEYS[1],unpack(ARGV,first,last)) "
    "else part=redis.call(ARGV[3],KEYS[1],ARGV[4],unpack(ARGV,first,last)) end "
    "reply=reply and reply+part or part end "
    "if ARGV[3]=='HINCRBY' then reply=redis.call('HGET',KEYS[1],ARGV[5]) end "
    "if ARGV[2]=='' then redis.call('PERSIST',KEYS[1]) "
    "elseif due then redis.call('PEXPIRE',KEYS[1],ARGV[2]) end return reply";

}  // namespace

absl::Status AddExpiringWrite(const CollectionWrite& write, ExpiryChoice expiry, Encoder& to) {
  if (expiry.persist && !to.ttl.empty()) return to.Refuse("set at most one of ttl and persist");
  if (!expiry.persist && to.ttl.empty()) {
    if (const auto fallback = DefaultMilliseconds(*to.grant.settings)) {
      to.ttl = std::to_string(*fallback);
    }
  }
  const bool changes_expiry = !to.ttl.empty() || (expiry.persist && expiry.on_every_write);
  absl::InlinedVector<std::string_view, 12> words = {write.command, to.key};
  if (changes_expiry) words = {expiry.on_every_write ? "1" : "0", to.ttl, write.command};
  if (changes_expiry || !write.option.empty()) words.push_back(write.option);
  words.insert(words.end(), write.pairs.begin(), write.pairs.end());
  return changes_expiry ? to.AddScript(kExpiringWrite, words) : to.Add(words);
}

}  // namespace cistern::cache
