// The conformance suite's program for Node.

import { createInterface } from "node:readline";
import { BYTES, CisternError, Client, json } from "cistern-client";

class LoaderError extends Error {}

const say = (fields) => console.log(JSON.stringify(fields));
const bytes = (text) => (typeof text === "string" ? Buffer.from(text, "latin1") : text?.map(bytes));
const mapValues = (pairs, convert) => Object.fromEntries(pairs.map(([k, v]) => [k, convert(v)]));

function toJson(value) {
  if (Buffer.isBuffer(value)) return value.toString("latin1");
  if (value instanceof Map) return mapValues([...value], toJson);
  if (value?.gap !== undefined) return value.gap ? "gap" : toJson([value.channel, value.payload]);
  return value && typeof value === "object" ? Object.values(value).map(toJson) : value;
}

const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

/** The suite's names and seconds, as the library's names and milliseconds. */
const toOptions = (fields) =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value]) =>
      /^(ttl|timeout|refresh_before|load_timeout|claim_ttl)$/.test(name)
        ? [`${camel(name)}Ms`, 1000 * value]
        : [camel(name), name === "if_equal" ? bytes(value) : value],
    ),
  );

const supplies = [];
const loaders = [];
let cache, events;

async function load() {
  say({ loading: true });
  const { value, fail } =
    supplies.shift() ?? (await new Promise((resolve) => loaders.push(resolve)));
  if (fail) throw new LoaderError("secret");
  return bytes(value) ?? null;
}

const calls = {
  open({ address, traceparent, caFile, certFile, keyFile, serverName, ...options }) {
    const tls = caFile && { caFile, certFile, keyFile, serverName };
    cache = new Client(address, { ...options, tls, traceparent: () => traceparent, onError() {} });
  },
  close: () => cache.close(),
  set: ({ key, value, ...o }) => cache.set(bytes(key), bytes(value), o),
  getMany: ({ keys, ...o }) => cache.getMany(bytes(keys), o),
  deleteMany: ({ keys, ...o }) => cache.deleteMany(bytes(keys), o),
  getAndExpire: ({ key, ttlMs }) => cache.getAndExpire(key, ttlMs),
  expire: ({ key, ttlMs }) => cache.expire(key, ttlMs),
  getTtl: ({ key }) =>
    cache.getTtl(key).then((ms) => (ms === Infinity ? "never" : ms && ms / 1000)),
  increment: ({ key, delta, ...o }) => cache.increment(key, delta, o),
  incrementIfPresent: ({ key, delta }) => cache.incrementIfPresent(key, delta),
  hashGet: ({ key, fields, ...o }) => cache.hashGet(key, fields, o),
  hashSet: ({ key, entries, ...o }) =>
    cache.hashSet(key, mapValues(Object.entries(entries), bytes), o),
  hashDelete: ({ key, fields }) => cache.hashDelete(key, fields),
  hashIncrement: ({ key, field, delta, ...o }) => cache.hashIncrement(key, field, delta, o),
  sortedSetAdd: ({ key, scores, ...o }) => cache.sortedSetAdd(key, scores, o),
  sortedSetIncrement: ({ key, member, delta, ...o }) =>
    cache.sortedSetIncrement(key, member, delta, o),
  sortedSetRemove: ({ key, members }) => cache.sortedSetRemove(key, members),
  sortedSetRank: ({ key, member, ...o }) => cache.sortedSetRank(key, member, o),
  runScript: ({ name, keys, args }) => cache.runScript(name, keys, args),
  execute: ({ args, ...o }) => cache.execute(bytes(args), o),
  publish: ({ channel, payload }) => cache.publish(channel, bytes(payload)),
  atomic: ({ keys }) => cache.atomic((batch) => keys.map((key) => batch.increment(key))),
  deleteMatching: ({ match }) => cache.deleteMatching(match),
  async scan({ match }) {
    const keys = [];
    for await (const key of cache.scan(match)) keys.push(key);
    return keys;
  },
  borrow: ({ commands }) =>
    cache.borrow((connection) => Promise.all(commands.map(connection.execute))),
  async subscribe({ channels, patterns }) {
    events = (await cache.subscribe(channels, { patterns }))[Symbol.asyncIterator]();
  },
  nextEvent: async () => (await events.next()).value,
  supply: (supply) => void (loaders.length ? loaders.shift()(supply) : supplies.push(supply)),
  getOrLoad: ({ key, nullable, ...o }) =>
    cache.getOrLoad(key, load, { ...o, codec: nullable ? json() : BYTES }),
  async churn({ count }) {
    const caller = async (_, first) => {
      for (let n = first; n < count; n += 64)
        await (n % 10 ? cache.get(`${n}`) : cache.set(`${n % 9973}`, "v"));
    };
    await Promise.all(Array.from({ length: 64 }, caller));
  },
};

async function serve({ id, call, ...fields }) {
  delete fields.ordered; // Every call is made before the next line is read.
  const name = camel(call);
  const onKey = ({ key, ...o }) => cache[name](bytes(key), o);
  try {
    say({ id, result: toJson(await (calls[name] ?? onKey)(toOptions(fields))) });
  } catch (error) {
    if (error instanceof LoaderError) return say({ id, result: "thrown" });
    if (!(error instanceof CisternError)) throw error;
    const { reason, message, redisError, mayHaveApplied } = error;
    say({
      id,
      error: { reason, message, redis_error: redisError, may_have_applied: mayHaveApplied },
    });
  }
}

createInterface({ input: process.stdin }).on("line", (line) => serve(JSON.parse(line)));
