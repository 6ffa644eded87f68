package io.cistern.client;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What is known of Redis's commands: which wait there, and which have only one key. */
final class Commands {
  private static final Duration FOR_EVER = Duration.ofDays(365);
  private static final Set<String> ONE_KEY =
      Set.of(
          """
          APPEND BITCOUNT BITFIELD DECRBY EXPIRE EXPIREAT GEOADD GEOSEARCH GETBIT GETEX GETRANGE
          HDEL HEXISTS HGET HINCRBY HINCRBYFLOAT HMGET HSCAN HSET HSETNX INCRBY INCRBYFLOAT LINDEX
          LPOP LPUSH LRANGE LREM LSET LTRIM PEXPIRE PEXPIREAT PFADD RPOP RPUSH SADD SET SETBIT SETEX
          SETNX SETRANGE SISMEMBER SPOP SRANDMEMBER SREM SSCAN XACK XADD XAUTOCLAIM XDEL XRANGE
          XREVRANGE XTRIM ZADD ZCOUNT ZINCRBY ZPOPMAX ZPOPMIN ZRANGE ZRANGEBYSCORE ZRANK ZREM
          ZREMRANGEBYRANK ZREMRANGEBYSCORE ZREVRANGE ZSCAN ZSCORE
          """
              .split("\\s+"));

  private Commands() {}

  /** Of a command that is not known, any argument may be a key. */
  static List<ByteString> keys(List<ByteString> words) {
    if (words.size() < 2) {
      return List.of();
    }
    return words.subList(1, ONE_KEY.contains(word(words, 0)) ? 2 : words.size());
  }

  /** Zero for a command that does not block, or that is malformed. */
  static Duration blockingTime(List<ByteString> words) {
    if (words.size() < 2) {
      return Duration.ZERO;
    }
    return switch (word(words, 0)) {
      case "BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BZPOPMIN", "BZPOPMAX" ->
          parse(word(words, words.size() - 1), 1000);
      case "BLMPOP", "BZMPOP" -> parse(word(words, 1), 1000);
      case "XREAD" -> blockOption(words, 1);
      case "TS.READ" -> blockOption(words, 3);
      case "XREADGROUP" -> blockOption(words, 4);
      default -> Duration.ZERO;
    };
  }

  private static Duration blockOption(List<ByteString> words, int first) {
    for (int i = first; i + 1 < words.size() && !word(words, i).equals("STREAMS"); i++) {
      if (word(words, i).equals("BLOCK")) {
        return parse(word(words, i + 1), 1);
      }
    }
    return Duration.ZERO;
  }

  private static Duration parse(String count, int unitMillis) {
    try {
      double millis = Math.ceil(Double.parseDouble(count) * unitMillis);
      return millis > 0 && millis < FOR_EVER.toMillis()
          ? Duration.ofMillis((long) millis)
          : FOR_EVER;
    } catch (NumberFormatException malformed) {
      return Duration.ZERO;
    }
  }

  private static String word(List<ByteString> words, int index) {
    return words.get(index).toStringUtf8().toUpperCase(Locale.ROOT);
  }
}
