export { type Batch } from "./batch";
export { Client } from "./client";
export { BYTES, type Codec, json, TEXT } from "./codecs";
export { CisternError } from "./errors";
export type { LoadOptions } from "./loading";
export type { AddOptions, Expiry, RangeOptions, SetOptions } from "./operations";
export type { CallOptions, Options, Tls } from "./options";
export type { Connection, Event, Subscription } from "./streams";
export type { Reply, Text, Word } from "./values";
