#ifndef CISTERN_CACHE_BUILTIN_SCRIPTS_H_
#define CISTERN_CACHE_BUILTIN_SCRIPTS_H_

// The named scripts that come with Cistern. docs/scripts.md gives their arguments and replies,
// which stay as they are once released. Each checks its arguments before its first write.

#include <string_view>

namespace cistern::cache {

// The bucket is a hash of its tokens and the time of that count. An absent bucket is full, so it
// expires when it would be. A refusal writes nothing.
inline constexpr std::string_view kTokenBucketScript = R"lua(
local rate, burst, cost = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3] or 1)
if #KEYS ~= 1 or #ARGV > 3 or not (rate and burst and cost and rate > 0 and rate < 1e15
    and cost > 0 and cost <= burst and burst < 1e15 and burst / rate < 1e11) then
  return redis.error_reply('ERR token_bucket takes one key, and RATE BURST [COST]: '
    .. 'positive numbers, with COST at most BURST')
end
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local kept = redis.call('HMGET', KEYS[1], 'tokens', 'at')
local tokens = burst
if kept[1] and kept[2] then
  tokens = math.min(burst, kept[1] + math.max(0, now - kept[2]) * rate / 1e6)
elseif redis.call('PTTL', KEYS[1]) ~= -2 then
  return redis.error_reply('WRONGTYPE the key holds a hash that is not a token bucket')
end
if tokens < cost then
  return {0, math.floor(tokens), math.ceil((cost - tokens) * 1000 / rate)}
end
tokens = tokens - cost
redis.call('HSET', KEYS[1], 'tokens', tokens, 'at', now)
redis.call('PEXPIRE', KEYS[1], string.format('%d', (burst - tokens) * 1000 / rate + 2))
return {1, math.floor(tokens), 0}
)lua";

// The lock is a hash of its owner and its fencing number. Its owner may acquire it again, so a call
// whose outcome is unknown can be repeated.
inline constexpr std::string_view kLockScript = R"lua(
local action, owner, ttl = ARGV[1], ARGV[2], ARGV[3]
local timed = (action == 'acquire' or action == 'renew') and #ARGV == 3
  and ttl:match('^[1-9]%d*$') and #ttl <= 12
if #KEYS ~= 2 or KEYS[1] == KEYS[2] or owner == ''
    or not (timed or action == 'release' and #ARGV == 2) then
  return redis.error_reply('ERR lock takes the keys LOCK and COUNTER, and acquire OWNER MILLISECONDS, '
    .. 'renew OWNER MILLISECONDS or release OWNER')
end
local held = redis.call('HMGET', KEYS[1], 'owner', 'fence')
local fence = tonumber(held[2])
if not (held[1] and fence) and redis.call('PTTL', KEYS[1]) ~= -2 then
  return redis.error_reply('WRONGTYPE the key holds a hash that is not a lock')
end
if held[1] ~= owner then
  if held[1] or action ~= 'acquire' then
    return {0, math.max(0, redis.call('PTTL', KEYS[1]))}
  end
  fence = redis.call('INCR', KEYS[2])
  redis.call('HSET', KEYS[1], 'owner', owner, 'fence', fence)
end
if not timed then
  redis.call('DEL', KEYS[1])
  return {fence, 0}
end
redis.call('PEXPIRE', KEYS[1], ttl)
return {fence, tonumber(ttl)}
)lua";

}  // namespace cistern::cache

#endif  // CISTERN_CACHE_BUILTIN_SCRIPTS_H_
