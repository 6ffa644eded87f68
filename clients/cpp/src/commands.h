#ifndef CISTERN_CLIENTS_CPP_SRC_COMMANDS_H_
#define CISTERN_CLIENTS_CPP_SRC_COMMANDS_H_

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "cistern/client/options.h"
#include "cistern/client/values.h"

namespace cistern::client::internal {

// The arguments that may be keys.
inline std::span<const std::string> KeysOf(std::span<const std::string> words) {
  // Their only key is argument 1.
  constexpr std::string_view kOneKey =
      " APPEND BITCOUNT BITFIELD DECRBY EXPIRE EXPIREAT GEOADD GEOSEARCH GETBIT GETEX GETRANGE "
      "HDEL HEXISTS HGET HINCRBY HINCRBYFLOAT HMGET HSCAN HSET HSETNX INCRBY INCRBYFLOAT LINDEX "
      "LPOP LPUSH LRANGE LREM LSET LTRIM PEXPIRE PEXPIREAT PFADD RPOP RPUSH SADD SET SETBIT "
      "SETEX SETNX SETRANGE SISMEMBER SPOP SRANDMEMBER SREM SSCAN XACK XADD XAUTOCLAIM XDEL "
      "XRANGE XREVRANGE XTRIM ZADD ZCOUNT ZINCRBY ZPOPMAX ZPOPMIN ZRANGE ZRANGEBYSCORE ZRANK "
      "ZREM ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREVRANGE ZSCAN ZSCORE ";
  if (words.size() < 2) return {};
  const std::string name = " " + absl::AsciiStrToUpper(words[0].substr(0, 32)) + " ";
  return kOneKey.find(name) == std::string_view::npos ? words.subspan(1) : words.subspan(1, 1);
}

// How long a command waits in Redis. Zero if it does not block, or is malformed.
inline Duration BlockingTime(const Strings& words) {
  constexpr std::chrono::duration<double> kForEver = std::chrono::days(365);
  const auto word = [&](std::size_t i) {
    return i < words.size() ? absl::AsciiStrToUpper(words[i].substr(0, 32)) : "";
  };
  const auto parse = [&](std::size_t i, double seconds_each) {
    double count = 0;
    if (!absl::SimpleAtod(word(i), &count)) return Duration::zero();
    const std::chrono::duration<double> wait(count * seconds_each);
    return std::chrono::ceil<Duration>(count > 0 && wait < kForEver ? wait : kForEver);
  };
  const std::string name = word(0);
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  if (is({"BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BZPOPMIN", "BZPOPMAX"}))
    return parse(words.size() - 1, 1);
  if (is({"BLMPOP", "BZMPOP"})) return parse(1, 1);
  const std::size_t options = is({"XREAD"})        ? 1
                              : is({"TS.READ"})    ? 3
                              : is({"XREADGROUP"}) ? 4
                                                   : words.size();
  for (std::size_t i = options; i < words.size() && word(i) != "STREAMS"; ++i) {
    if (word(i) == "BLOCK") return parse(i + 1, 0.001);
  }
  return Duration::zero();
}

}  // namespace cistern::client::internal

#endif  // CISTERN_CLIENTS_CPP_SRC_COMMANDS_H_
