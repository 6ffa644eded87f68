import { Batch } from "./batch";
import type { Call } from "./call";
import { json } from "./codecs";
import { type CisternError, invalid } from "./errors";
import { Load, type LoadOptions } from "./loading";
import { Operations } from "./operations";
import { CALL_OPTIONS, type CallOptions, checkNames, type Options, toSettings } from "./options";
import { Session } from "./session";
import { borrow, type Connection, deleteMatching, scan, Subscription } from "./streams";
import type { Text } from "./values";
import { pb } from "./wire";

const LOAD_OPTIONS = ["ttlMs", "refreshBeforeMs", "codec", "failIfUnreachable", ...CALL_OPTIONS];

/**
 * Make one for the process: concurrent calls then share messages. Calls on one key run in the order
 * made, awaited or not. Every failure is a CisternError.
 */
export class Client extends Operations {
  /** @internal */
  private readonly session: Session;

  /** `address` is HOST:PORT or unix:PATH, or several with commas. It connects on first use. */
  constructor(address: string, options: Options = {}) {
    const session = new Session(toSettings(address, options));
    super(session.prefix);
    this.session = session;
  }

  /** The cached value, or else the loader's. One caller in all processes runs its loader. */
  async getOrLoad<T>(
    key: Text,
    loader: () => T | Promise<T>,
    options: LoadOptions<T> = {},
  ): Promise<T> {
    checkNames(options, LOAD_OPTIONS);
    return new Load(this.session, this.key(key), loader, options.codec ?? json<T>(), options).get();
  }

  /**
   * Runs the operations that `fill` adds as one transaction. `fill` is not async, and returns an
   * array of them. Gives their results, or the first error.
   */
  async atomic<T extends readonly unknown[] | []>(
    fill: (batch: Batch) => T,
    options: CallOptions = {},
  ): Promise<{ -readonly [I in keyof T]: Awaited<T[I]> }> {
    checkNames(options, CALL_OPTIONS);
    const batch = new Batch(this.prefix);
    const outcomes = fill(batch) ?? [];
    const seal = () => {
      if (Array.isArray(outcomes)) return batch.seal();
      Promise.resolve(outcomes).catch(() => {}); // An async callback fails with its batch.
      throw invalid("atomic's callback must return an array of operations, and cannot be async");
    };
    await this.run(seal, options).catch((error: CisternError) => {
      batch.fail(error);
      throw error;
    });
    return Promise.all(outcomes);
  }

  /** The keys that match a Redis glob pattern. A key may repeat. */
  scan(match: Text = "*", options: CallOptions & { type?: string } = {}): AsyncIterable<Buffer> {
    checkNames(options, ["type", ...CALL_OPTIONS]);
    return scan(this.session, match, options.type, options);
  }

  /** Deletes the keys that match, and stops their loads. Gives their number. */
  async deleteMatching(match: Text, options: CallOptions = {}): Promise<number> {
    checkNames(options, CALL_OPTIONS);
    return deleteMatching(this.session, match, options);
  }

  /** Settles once the subscription is in force. It reconnects, and then gives a gap. */
  async subscribe(
    channels: Text[],
    options: { patterns?: Text[]; signal?: AbortSignal } = {},
  ): Promise<Subscription> {
    checkNames(options, ["patterns", "signal"]);
    const request = pb.SubscribeRequest.encode({
      channels: channels.map((channel) => this.key(channel)),
      patterns: options.patterns?.map((pattern) => this.session.pattern(pattern)),
    });
    return new Subscription(this.session, request.finish(), options).open();
  }

  /** Lends a connection until `use` settles; in a cluster, one to the primary of `routingKey`. */
  async borrow<T>(
    use: (connection: Connection) => Promise<T>,
    options: CallOptions & { routingKey?: Text } = {},
  ): Promise<T> {
    checkNames(options, ["routingKey", ...CALL_OPTIONS]);
    const { routingKey } = options;
    return borrow(
      this.session,
      routingKey === undefined ? undefined : this.key(routingKey),
      use,
      options,
    );
  }

  /** Waits for the calls that were made. Blocking commands and streams are ended. */
  close(): Promise<void> {
    return this.session.dispatcher.close();
  }

  /** @internal */
  protected run<T>(build: () => Call<T>, options: CallOptions): Promise<T> {
    return this.session.run(build, options);
  }
}
