import { Call } from "./call";
import { blockingMs, keysOf } from "./commands";
import { CALL_OPTIONS, type CallOptions, checkNames } from "./options";
import {
  bigintOf,
  bytesOf,
  millisecondsOf,
  native,
  numberOf,
  type Reply,
  type Text,
  toBytes,
  toDuration,
  toInteger,
  toWord,
  type Word,
} from "./values";
import { pb } from "./wire";

/** At most one expiry and one condition. With no expiry, the cache's default applies. */
export interface SetOptions extends CallOptions {
  ttlMs?: number;
  keepTtl?: boolean;
  persist?: boolean;
  ifAbsent?: boolean;
  ifPresent?: boolean;
  ifEqual?: Text;
}

/** It applies to a write that creates the key, or with `refreshTtl` to every write. */
export interface Expiry extends CallOptions {
  ttlMs?: number;
  persist?: boolean;
  refreshTtl?: boolean;
}

export interface AddOptions extends Expiry {
  ifGreater?: boolean;
  ifLess?: boolean;
}

/** The bounds are inclusive. A `limit` of 0 means all. */
export interface RangeOptions extends CallOptions {
  minScore?: number;
  maxScore?: number;
  reverse?: boolean;
  offset?: number;
  limit?: number;
}

type With<T> = CallOptions & Partial<T>;
type Pairs<T> = Record<string, T> | Map<Text, T>;
/** A sum is a bigint if its delta is one. As a number it is exact up to 2^53. */
type Sum<D> = D extends bigint ? bigint : number;

const names = (...own: string[]) => [...own, ...CALL_OPTIONS];
const GET = names("bypassNearCache");
const SET = names("ttlMs", "keepTtl", "persist", "ifAbsent", "ifPresent", "ifEqual");
const TTL = names("ttlMs");
const EXPIRY = names("ttlMs", "persist", "refreshTtl");

const ordered = (keys: Buffer[]) => [...new Set(keys.map((key) => key.toString("latin1")))];
const optionalBytes = (text?: Text) => (text === undefined ? undefined : toBytes(text));
const pairs = <T>(given: Pairs<T>) => (given instanceof Map ? [...given] : Object.entries(given));
const valueOf = (got?: pb.IGetResponse | null) => (got?.found ? bytesOf(got.value) : null);
const expiry = (o: Expiry) => ({
  ttl: toDuration(o.ttlMs),
  persist: o.persist,
  refreshTtl: o.refreshTtl,
});
const sum = <D>(delta: D, value: pb.IIncrementResponse["value"]) =>
  (typeof delta === "bigint" ? bigintOf(value) : numberOf(value)) as Sum<D>;

/** @internal */
export function operation<T>(
  keys: Buffer[],
  writes: boolean,
  fields: pb.IOperation,
  decode: (result: pb.IResult) => T,
): Call<T> {
  const request = pb.BatchRequest.encode({ operations: [fields] }).finish();
  return new Call(
    undefined,
    request,
    keys.length === 1 ? [keys[0]!.toString("latin1")] : ordered(keys),
    writes,
    decode,
  );
}

/** The calls that a client and a batch both have. An unknown option is an error. */
export abstract class Operations {
  protected constructor(protected readonly prefix: Buffer) {}

  /** @internal */
  protected abstract run<T>(build: () => Call<T>, options: CallOptions): Promise<T>;

  /** The key as Redis has it, for `execute` and `borrow`, which add no prefix. */
  key(key: Text): Buffer {
    return this.prefix.length ? Buffer.concat([this.prefix, toBytes(key)]) : toBytes(key);
  }

  get(key: Text, o: With<{ bypassNearCache: boolean }> = {}): Promise<Buffer | null> {
    return this.onKey(
      key,
      false,
      o,
      GET,
      (key) => ({ get: { key, bypassNearCache: o.bypassNearCache } }),
      (r) => valueOf(r.get),
    );
  }

  /** False only if the condition did not hold. */
  set(key: Text, value: Text, o: SetOptions = {}): Promise<boolean> {
    const fields = (key: Buffer) => {
      const { keepTtl, persist, ifAbsent, ifPresent } = o;
      const [ttl, ifEqual] = [toDuration(o.ttlMs), optionalBytes(o.ifEqual)];
      return {
        set: { key, value: toBytes(value), ttl, keepTtl, persist, ifAbsent, ifPresent, ifEqual },
      };
    };
    return this.onKey(key, true, o, SET, fields, (r) => !!r.set?.stored);
  }

  delete(key: Text, o: With<{ ifEqual: Text }> = {}): Promise<boolean> {
    const fields = (key: Buffer) => ({ delete: { key, ifEqual: optionalBytes(o.ifEqual) } });
    return this.onKey(key, true, o, names("ifEqual"), fields, (r) => !!r.delete?.deleted);
  }

  /** Not in a batch. */
  getMany(keys: Text[], o: With<{ bypassNearCache: boolean }> = {}): Promise<(Buffer | null)[]> {
    return this.checked(o, GET, () => {
      const full = keys.map((key) => this.key(key));
      const request = pb.GetManyRequest.encode({ keys: full, bypassNearCache: o.bypassNearCache });
      const decode = (raw: Buffer) => pb.GetManyResponse.decode(raw).results.map(valueOf);
      return new Call("GetMany", request.finish(), ordered(full), false, decode);
    });
  }

  /** Not in a batch. */
  deleteMany(keys: Text[], o: CallOptions = {}): Promise<number> {
    return this.checked(o, CALL_OPTIONS, () => {
      const full = keys.map((key) => this.key(key));
      const request = pb.DeleteManyRequest.encode({ keys: full });
      const decode = (raw: Buffer) => numberOf(pb.DeleteManyResponse.decode(raw).deletedCount);
      return new Call("DeleteMany", request.finish(), ordered(full), true, decode);
    });
  }

  getAndDelete(key: Text, o: CallOptions = {}): Promise<Buffer | null> {
    return this.onKey(
      key,
      true,
      o,
      CALL_OPTIONS,
      (key) => ({ getAndDelete: { key } }),
      (r) => valueOf(r.getAndDelete),
    );
  }

  getAndExpire(key: Text, ttlMs: number, o: CallOptions = {}): Promise<Buffer | null> {
    const fields = (key: Buffer) => ({ getAndExpire: { key, ttl: toDuration(ttlMs) } });
    return this.onKey(key, true, o, CALL_OPTIONS, fields, (r) => valueOf(r.getAndExpire));
  }

  exists(key: Text, o: CallOptions = {}): Promise<boolean> {
    const fields = (key: Buffer) => ({ exists: { key } });
    return this.onKey(key, false, o, CALL_OPTIONS, fields, (r) => !!r.exists?.exists);
  }

  /** Whether the key exists. */
  expire(key: Text, ttlMs: number, o: CallOptions = {}): Promise<boolean> {
    const fields = (key: Buffer) => ({ expire: { key, ttl: toDuration(ttlMs) } });
    return this.onKey(key, true, o, CALL_OPTIONS, fields, (r) => !!r.expire?.found);
  }

  /** Whether the key exists. */
  persist(key: Text, o: CallOptions = {}): Promise<boolean> {
    const fields = (key: Buffer) => ({ expire: { key, persist: true } });
    return this.onKey(key, true, o, CALL_OPTIONS, fields, (r) => !!r.expire?.found);
  }

  /** Milliseconds: null if the key is absent, and Infinity if it never expires. */
  getTtl(key: Text, o: CallOptions = {}): Promise<number | null> {
    const decode = ({ getTtl }: pb.IResult) =>
      getTtl?.ttl ? millisecondsOf(getTtl.ttl) : getTtl?.found ? Infinity : null;
    return this.onKey(key, false, o, CALL_OPTIONS, (key) => ({ getTtl: { key } }), decode);
  }

  /** `ttlMs` applies if this creates the key. */
  increment<D extends number | bigint = number>(
    key: Text,
    delta = 1 as D,
    o: With<{ ttlMs: number }> = {},
  ): Promise<Sum<D>> {
    const fields = (key: Buffer) => ({
      increment: { key, delta: toInteger(delta), ttl: toDuration(o.ttlMs) },
    });
    return this.onKey(key, true, o, TTL, fields, (r) => sum(delta, r.increment?.value));
  }

  incrementIfPresent<D extends number | bigint = number>(
    key: Text,
    delta = 1 as D,
    o: CallOptions = {},
  ): Promise<Sum<D> | null> {
    const fields = (key: Buffer) => ({
      increment: { key, delta: toInteger(delta), ifPresent: true },
    });
    const decode = (r: pb.IResult) => (r.increment?.found ? sum(delta, r.increment.value) : null);
    return this.onKey(key, true, o, CALL_OPTIONS, fields, decode);
  }

  /** Those of `fields` that exist, or all, by their names in UTF-8. `ttlMs` slides the expiry. */
  hashGet(
    key: Text,
    fields: Text[] = [],
    o: With<{ ttlMs: number }> = {},
  ): Promise<Map<string, Buffer>> {
    const request = (key: Buffer) => ({
      hashGet: { key, fields: fields.map(toBytes), ttl: toDuration(o.ttlMs) },
    });
    const decode = (r: pb.IResult) =>
      new Map(r.hashGet?.entries?.map((e) => [bytesOf(e.field).toString(), bytesOf(e.value)]));
    return this.onKey(key, o.ttlMs !== undefined, o, TTL, request, decode);
  }

  /** The number of new fields. */
  hashSet(key: Text, values: Pairs<Text>, o: Expiry = {}): Promise<number> {
    const fields = (key: Buffer) => {
      const entries = pairs(values).map(([f, v]) => ({ field: toBytes(f), value: toBytes(v) }));
      return { hashSet: { key, entries, ...expiry(o) } };
    };
    return this.onKey(key, true, o, EXPIRY, fields, (r) => numberOf(r.hashSet?.addedCount));
  }

  hashDelete(key: Text, fields: Text[], o: CallOptions = {}): Promise<number> {
    const request = (key: Buffer) => ({ hashDelete: { key, fields: fields.map(toBytes) } });
    return this.onKey(key, true, o, CALL_OPTIONS, request, (r) =>
      numberOf(r.hashDelete?.deletedCount),
    );
  }

  hashIncrement<D extends number | bigint = number>(
    key: Text,
    field: Text,
    delta = 1 as D,
    o: Expiry = {},
  ): Promise<Sum<D>> {
    const fields = (key: Buffer) => ({
      hashIncrement: { key, field: toBytes(field), delta: toInteger(delta), ...expiry(o) },
    });
    return this.onKey(key, true, o, EXPIRY, fields, (r) => sum(delta, r.hashIncrement?.value));
  }

  /** The number of new members. */
  sortedSetAdd(key: Text, scores: Pairs<number>, o: AddOptions = {}): Promise<number> {
    const fields = (key: Buffer) => {
      const members = pairs(scores).map(([member, score]) => ({ member: toBytes(member), score }));
      return {
        sortedSetAdd: { key, members, ifGreater: o.ifGreater, ifLess: o.ifLess, ...expiry(o) },
      };
    };
    const known = ["ifGreater", "ifLess", ...EXPIRY];
    return this.onKey(key, true, o, known, fields, (r) => numberOf(r.sortedSetAdd?.addedCount));
  }

  sortedSetIncrement(key: Text, member: Text, delta = 1, o: Expiry = {}): Promise<number> {
    const fields = (key: Buffer) => ({
      sortedSetIncrement: { key, member: toBytes(member), delta, ...expiry(o) },
    });
    return this.onKey(key, true, o, EXPIRY, fields, (r) => r.sortedSetIncrement?.score ?? 0);
  }

  sortedSetRemove(key: Text, members: Text[], o: CallOptions = {}): Promise<number> {
    const fields = (key: Buffer) => ({ sortedSetRemove: { key, members: members.map(toBytes) } });
    return this.onKey(key, true, o, CALL_OPTIONS, fields, (r) =>
      numberOf(r.sortedSetRemove?.removedCount),
    );
  }

  sortedSetRange(key: Text, o: RangeOptions = {}): Promise<{ member: Buffer; score: number }[]> {
    const known = names("minScore", "maxScore", "reverse", "offset", "limit");
    const decode = (r: pb.IResult) =>
      r.sortedSetRange?.members?.map((m) => ({ member: bytesOf(m.member), score: m.score ?? 0 })) ??
      [];
    return this.onKey(key, false, o, known, (key) => ({ sortedSetRange: { key, ...o } }), decode);
  }

  /** The rank counts from 0. */
  sortedSetRank(
    key: Text,
    member: Text,
    o: With<{ reverse: boolean }> = {},
  ): Promise<{ rank: number; score: number } | null> {
    const fields = (key: Buffer) => ({
      sortedSetRank: { key, member: toBytes(member), reverse: o.reverse },
    });
    const decode = ({ sortedSetRank: got }: pb.IResult) =>
      got?.found ? { rank: numberOf(got.rank), score: got.score ?? 0 } : null;
    return this.onKey(key, false, o, names("reverse"), fields, decode);
  }

  runScript(
    name: string,
    keys: Text[] = [],
    args: Word[] = [],
    o: CallOptions = {},
  ): Promise<Reply> {
    return this.checked(o, CALL_OPTIONS, () => {
      const runScript = { name, keys: keys.map((key) => this.key(key)), args: args.map(toWord) };
      return operation(runScript.keys, true, { runScript }, (r) => native(r.runScript?.reply));
    });
  }

  publish(channel: Text, payload: Text, o: CallOptions = {}): Promise<void> {
    const fields = (key: Buffer) => ({
      execute: { args: [toBytes("PUBLISH"), key, toBytes(payload)] },
    });
    return this.onKey(channel, true, o, CALL_OPTIONS, fields, () => {});
  }

  /** Any Redis command. It adds no prefix: see `key`. A block time adds to the default timeout. */
  execute(command: Word[], o: CallOptions = {}): Promise<Reply> {
    return this.checked(o, CALL_OPTIONS, () => {
      const args = command.map(toWord);
      const extraMs = blockingMs(args);
      if (!extraMs)
        return operation(keysOf(args), true, { execute: { args } }, (r) =>
          native(r.execute?.reply),
        );
      const decode = (raw: Buffer) => native(pb.ExecuteResponse.decode(raw).reply);
      const call = new Call(
        "Execute",
        pb.ExecuteRequest.encode({ args }).finish(),
        [],
        true,
        decode,
      );
      call.extraMs = extraMs;
      return call;
    });
  }

  private checked<T>(options: CallOptions, known: string[], build: () => Call<T>): Promise<T> {
    return this.run(() => (checkNames(options, known), build()), options);
  }

  /** @internal */
  private onKey<T>(
    key: Text,
    writes: boolean,
    options: CallOptions,
    known: string[],
    fields: (key: Buffer) => pb.IOperation,
    decode: (result: pb.IResult) => T,
  ): Promise<T> {
    return this.checked(options, known, () => {
      const full = this.key(key);
      return operation([full], writes, fields(full), decode);
    });
  }
}
