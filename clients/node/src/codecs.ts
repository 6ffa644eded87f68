/** `encode` gives undefined for "no such thing" if it cannot say that, and nothing is stored. */
export interface Codec<T> {
  encode(value: T): string | Uint8Array | undefined;
  decode(stored: Buffer): T;
}

export const BYTES: Codec<Buffer | null> = {
  encode: (value) => value ?? undefined,
  decode: (stored) => Buffer.from(stored),
};

export const TEXT: Codec<string | null> = {
  encode: (value) => value ?? undefined,
  decode: (stored) => stored.toString(),
};

/** It stores null, and not undefined. */
export const json = <T>(): Codec<T> => ({
  encode: (value) => JSON.stringify(value),
  decode: (stored) => JSON.parse(stored.toString()) as T,
});
