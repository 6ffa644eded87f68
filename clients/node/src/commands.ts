const FOR_EVER_MS = 20 * 86_400_000; // Node's timers reach no further.
const SECONDS_LAST = ["BLPOP", "BRPOP", "BRPOPLPUSH", "BLMOVE", "BZPOPMIN", "BZPOPMAX"];
const SECONDS_FIRST = ["BLMPOP", "BZMPOP"];
/** Where the options begin, among which BLOCK gives milliseconds. */
const OPTIONS = new Map([
  ["XREAD", 1],
  ["TS.READ", 3],
  ["XREADGROUP", 4],
]);

/** Their only key is argument 1. */
const ONE_KEY = new Set(
  `APPEND BITCOUNT BITFIELD DECRBY EXPIRE EXPIREAT GEOADD GEOSEARCH GETBIT GETEX GETRANGE HDEL
  HEXISTS HGET HINCRBY HINCRBYFLOAT HMGET HSCAN HSET HSETNX INCRBY INCRBYFLOAT LINDEX LPOP LPUSH
  LRANGE LREM LSET LTRIM PEXPIRE PEXPIREAT PFADD RPOP RPUSH SADD SET SETBIT SETEX SETNX SETRANGE
  SISMEMBER SPOP SRANDMEMBER SREM SSCAN XACK XADD XAUTOCLAIM XDEL XRANGE XREVRANGE XTRIM ZADD
  ZCOUNT ZINCRBY ZPOPMAX ZPOPMIN ZRANGE ZRANGEBYSCORE ZRANK ZREM ZREMRANGEBYRANK
  ZREMRANGEBYSCORE ZREVRANGE ZSCAN ZSCORE`.split(/\s+/),
);

const upper = (word?: Buffer) => word?.toString("latin1", 0, 32).toUpperCase();

/** The arguments that may be keys. */
export const keysOf = (words: Buffer[]) =>
  words.slice(1, ONE_KEY.has(upper(words[0]) ?? "") ? 2 : undefined);

/** 0 for a command that does not wait in Redis, or that is malformed. */
export function blockingMs(words: Buffer[]): number {
  const at = (i: number) => upper(words[i]);
  const name = at(0) ?? "";
  let ms = NaN;
  if (SECONDS_LAST.includes(name)) ms = 1000 * Number(at(words.length - 1));
  if (SECONDS_FIRST.includes(name)) ms = 1000 * Number(at(1));
  for (let i = OPTIONS.get(name) ?? Infinity; i < words.length && at(i) !== "STREAMS"; i++) {
    if (at(i) === "BLOCK") ms = Number(at(i + 1));
  }
  if (Number.isNaN(ms)) return 0;
  return ms > 0 && ms < FOR_EVER_MS ? ms : FOR_EVER_MS;
}
