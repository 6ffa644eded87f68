// Scans, subscriptions and borrowed connections.

import { setTimeout as sleep } from "node:timers/promises";
import { CisternError, closed, invalid, mayRetry, MOST_TRIES, pauseAfter } from "./errors";
import type { CallOptions } from "./options";
import { RpcStream } from "./rpc-stream";
import type { Session } from "./session";
import { bytesOf, native, numberOf, type Reply, type Text, toWord, type Word } from "./values";
import { pb } from "./wire";

/** Starts again, a few times, if that is safe. */
async function* responses(
  session: Session,
  method: string,
  request: Uint8Array,
  writes: boolean,
  options: CallOptions,
) {
  for (let tries = 1; ; tries++) {
    const stream = (await RpcStream.open(session, method, writes, options))
      .write(request)
      .endRequests();
    try {
      for (let response; (response = await stream.read());) yield response;
      return;
    } catch (error) {
      if (tries === MOST_TRIES || !mayRetry(error as CisternError)) throw error;
      await sleep(pauseAfter(tries, error as CisternError));
    } finally {
      stream.cancel();
    }
  }
}

/** @internal */
export async function* scan(
  session: Session,
  match: Text,
  type: string | undefined,
  options: CallOptions,
) {
  const request = pb.ScanRequest.encode({ match: session.pattern(match), type }).finish();
  for await (const page of responses(session, "Scan", request, false, options)) {
    for (const key of pb.ScanResponse.decode(page).keys)
      yield bytesOf(key).subarray(session.prefix.length);
  }
}

/** @internal */
export async function deleteMatching(
  session: Session,
  match: Text,
  options: CallOptions,
): Promise<number> {
  if (!match.length) throw invalid("match must not be empty; for every key, give *");
  const request = pb.DeleteMatchingRequest.encode({ match: session.pattern(match) }).finish();
  let deleted = 0;
  try {
    for await (const progress of responses(session, "DeleteMatching", request, true, options)) {
      deleted = numberOf(pb.DeleteMatchingResponse.decode(progress).deletedCount);
    }
  } finally {
    session.flights.forgetAll();
  }
  return deleted;
}

/** After a gap, messages may have been lost, and the subscription is in force again. */
export type Event = { gap: false; channel: Buffer; payload: Buffer } | { gap: true };

/** It is in force until `close`, the end of a loop over it, or its signal. For one reader. */
export class Subscription {
  /** @internal */
  private stream?: RpcStream;
  private closed = false;

  /** @internal */
  constructor(
    /** @internal */ private readonly session: Session,
    private readonly request: Uint8Array,
    private readonly options: CallOptions,
  ) {}

  /** @internal */
  async open(): Promise<this> {
    this.stream = await RpcStream.open(this.session, "Subscribe", false, this.options);
    this.stream.write(this.request).endRequests();
    if (this.closed) this.stream.cancel();
    await this.stream.read(); // The first response says that all are in force.
    return this;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Event> {
    try {
      for (let event; (event = await this.next());) yield event;
    } finally {
      this.close();
    }
  }

  close(): void {
    this.closed = true;
    this.stream?.cancel();
  }

  private async next(): Promise<Event | undefined> {
    for (let tries = 0; !this.closed;) {
      try {
        if (tries) return await this.open().then(() => ({ gap: true }));
        const response = await this.stream?.read();
        if (!response) throw new CisternError("SHUTTING_DOWN", "Cistern ended the subscription");
        const { gap, channel, payload } = pb.SubscribeResponse.decode(response);
        return gap
          ? { gap }
          : {
              gap,
              channel: bytesOf(channel).subarray(this.session.prefix.length),
              payload: bytesOf(payload),
            };
      } catch (thrown) {
        const error = thrown as CisternError;
        if (this.closed || error.reason === "CLOSED") break;
        const refused = error.reason === "UNAUTHENTICATED" && tries > 0;
        if (refused || !(mayRetry(error) || error.reason === "TIMEOUT")) throw error;
        await sleep(pauseAfter(++tries, error));
      }
    }
  }
}

/** One Redis connection, for WATCH and MULTI. */
export interface Connection {
  /** Adds no prefix. After a REDIS_ERROR the connection can still be used. */
  execute(command: Word[]): Promise<Reply>;
}

/** @internal */
export async function borrow<T>(
  session: Session,
  routingKey: Buffer | undefined,
  use: (connection: Connection) => Promise<T>,
  options: CallOptions,
): Promise<T> {
  const stream = await RpcStream.open(session, "Borrow", true, options);
  let last: Promise<unknown> = Promise.resolve();
  const ask = async (command: Word[]) => {
    if (session.dispatcher.closing) throw closed();
    stream.write(pb.BorrowRequest.encode({ args: command.map(toWord), routingKey }).finish());
    const response = await stream.read().finally(() => session.flights.forgetAll());
    if (!response) throw new CisternError("CLOSED", "the connection has been given back");
    const reply = native(pb.BorrowResponse.decode(response).reply);
    if (reply instanceof CisternError) throw reply;
    return reply;
  };
  const inTurn = <R>(work: () => Promise<R>) => {
    const outcome = last.then(work);
    last = outcome.catch(() => {});
    return outcome;
  };
  try {
    return await use({ execute: (command) => inTurn(() => ask(command)) });
  } finally {
    // Every command has had its own answer. The stream's end says that the connection is back.
    await inTurn(() => stream.endRequests().read()).catch(() => {});
  }
}
