import type { Call } from "./call";
import { Dispatcher } from "./dispatcher";
import { CisternError, invalid } from "./errors";
import { Flights } from "./flights";
import { type CallOptions, sampledTrace, type Settings } from "./options";
import { escapeGlob, type Text, toBytes } from "./values";

export const cancelled = () => new CisternError("CANCELLED", "the call was cancelled");

/** What a client's calls, streams and loads share. */
export class Session {
  readonly dispatcher: Dispatcher;
  readonly prefix: Buffer;
  readonly flights: Flights;
  refreshes = 0;

  constructor(readonly settings: Settings) {
    this.dispatcher = new Dispatcher(settings);
    this.flights = new Flights(settings.loadTimeoutMs);
    this.prefix = toBytes(settings.prefix ?? "");
  }

  pattern(match: Text): Buffer {
    return Buffer.concat([escapeGlob(this.prefix), toBytes(match)]);
  }

  /** The call takes its place in the order before this returns. */
  run<T>(build: () => Call<T>, options: CallOptions = {}): Promise<T> {
    return new Promise((resolve, reject: (error: Error) => void) => {
      const call = build();
      const { signal, timeoutMs = this.settings.timeoutMs + call.extraMs } = options;
      if (signal?.aborted) throw cancelled();
      if (!Number.isFinite(timeoutMs)) throw invalid("timeoutMs must be a finite number");
      const cancel = () => this.dispatcher.abandon(call, "CANCELLED", "the call was cancelled");
      call.deadline = performance.now() + timeoutMs;
      call.trace = sampledTrace(this.settings);
      call.done = (error, answer) => {
        signal?.removeEventListener("abort", cancel);
        try {
          if (error) reject(error);
          else resolve(call.decode(answer as never));
        } catch (thrown) {
          reject(thrown as Error);
        }
      };
      this.dispatcher.submit(call);
      signal?.addEventListener("abort", cancel);
      if (call.writes) for (const key of call.keys) this.flights.forget(key);
    });
  }
}
