import type { CisternError } from "./errors";
import type { Link } from "./link";

/** In place of a method: the call only waits for a link, which is its answer. Release that. */
export const LEASE = "lease";

/** One call on its way to Cistern. Times are those of `performance.now()`. */
export class Call<T = unknown> {
  deadline = 0;
  trace = "";
  /** That it waits on purpose. Closing the client does not wait for such a call. */
  extraMs = 0;
  done!: (error: CisternError | undefined, answer?: unknown) => void;

  /** Its place among the client's calls. */
  number = 0;
  tries = 0;
  notBefore = 0;
  lastError?: CisternError;
  /** Set while it is in flight. */
  link?: Link;
  cancelRpc?: () => void;
  finished = false;

  constructor(
    /** If undefined, `request` is a batch of one operation, and the answer is its Result. */
    readonly method: string | undefined,
    /** Without the cache's name. */
    readonly request: Uint8Array,
    /** Each once, in Latin-1. */
    readonly keys: string[],
    readonly writes: boolean,
    readonly decode: (answer: never) => T,
  ) {}
}
