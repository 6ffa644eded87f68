// Converts between JavaScript's values and the wire's.

import Long from "long";
import { CisternError, errorOfRedis, invalid } from "./errors";
import { pb } from "./wire";

export type Text = string | Uint8Array;
export type Word = Text | number | bigint;
/** A status such as OK is a string. An integer is a bigint only if no number holds it exactly. */
export type Reply = null | number | bigint | Buffer | string | CisternError | Reply[];

type Integer = number | Long | null | undefined;

export function toBytes(text: Text): Buffer {
  if (typeof text === "string") return Buffer.from(text);
  if (text instanceof Uint8Array) return Buffer.from(text.buffer, text.byteOffset, text.length);
  throw invalid(`expected a string or bytes, and got ${text === null ? "null" : typeof text}`);
}

export const toWord = (word: Word) =>
  toBytes(typeof word === "number" || typeof word === "bigint" ? String(word) : word);

/** @internal */
export const bytesOf = (field: Uint8Array | null | undefined) =>
  field?.length ? (field as Buffer) : Buffer.alloc(0);

/** @internal */
export const numberOf = (field: Integer) =>
  (typeof field === "object" ? field?.toNumber() : field) ?? 0;

/** @internal */
export const bigintOf = (field: Integer) => BigInt(field?.toString() ?? 0);

/** @internal */
export function toInteger(delta: number | bigint): number | Long {
  if (typeof delta === "bigint" && BigInt.asIntN(64, delta) === delta)
    return Long.fromString(String(delta));
  if (typeof delta === "number" && Number.isSafeInteger(delta)) return delta;
  throw invalid(`${delta} is not an integer of 64 bits`);
}

export function toDuration(ms: number | undefined) {
  if (ms === undefined) return undefined;
  if (!Number.isFinite(ms)) throw invalid(`${ms} is not a number of milliseconds`);
  return { seconds: Math.trunc(ms / 1000), nanos: Math.trunc((ms % 1000) * 1e6) };
}

/** @internal */
export const millisecondsOf = (
  span: { seconds?: Integer; nanos?: number | null } | null | undefined,
) => numberOf(span?.seconds) * 1000 + (span?.nanos ?? 0) / 1e6;

export const escapeGlob = (literal: Buffer) =>
  Buffer.from(literal.toString("latin1").replace(/[\][*?\\]/g, "\\$&"), "latin1");

/** @internal */
export function native(reply: pb.IValue | null | undefined): Reply {
  const value = reply as pb.Value | undefined;
  switch (value?.kind) {
    case "integer": {
      const number = numberOf(value.integer);
      return Number.isSafeInteger(number) ? number : bigintOf(value.integer);
    }
    case "bulk":
      return bytesOf(value.bulk);
    case "status":
      return value.status ?? "";
    case "error":
      return errorOfRedis(value.error ?? "");
    case "array":
      return value.array?.items?.map(native) ?? [];
    default:
      return null;
  }
}

/** @internal */
export function errorOfResult({ error }: pb.IResult): CisternError | undefined {
  if (!error) return undefined;
  const { reason, message, redisError, mayHaveApplied, retryAfter } = error as pb.Error;
  return new CisternError(reason, message, redisError, mayHaveApplied, millisecondsOf(retryAfter));
}
