import { Call } from "./call";
import { CisternError, invalid } from "./errors";
import { Operations } from "./operations";
import type { CallOptions } from "./options";
import { errorOfResult } from "./values";
import { pb } from "./wire";

/** Collects operations for one transaction. Their promises settle when that has run. */
export class Batch extends Operations {
  private readonly added: Call[] = [];
  private sealed = false;

  /** @internal */
  constructor(prefix: Buffer) {
    super(prefix);
  }

  /** @internal A mistake is thrown at once, so that the rest never runs without this one. */
  protected run<T>(build: () => Call<T>, options: CallOptions): Promise<T> {
    const call = build();
    if (options.timeoutMs !== undefined || options.signal !== undefined)
      throw invalid("give timeoutMs and signal to atomic, not to one of its operations");
    if (call.method)
      throw invalid("getMany, deleteMany and blocking commands cannot be in a batch");
    if (this.sealed) throw invalid("the batch has been sent: add to it without awaiting anything");
    this.added.push(call);
    const outcome = new Promise<T>((resolve, reject) => {
      call.done = (error, result) =>
        error ? reject(error) : resolve(call.decode(result as never));
    });
    outcome.catch(() => {}); // The batch as a whole reports it.
    return outcome;
  }

  /** @internal */
  seal(): Call<void> {
    this.sealed = true;
    const requests = this.added.map((call) => call.request);
    return new Call(
      "Batch",
      Buffer.concat([...requests, pb.BatchRequest.encode({ atomic: true }).finish()]),
      [...new Set(this.added.flatMap((call) => call.keys))],
      this.added.some((call) => call.writes),
      (response: Buffer) => this.shareOut(pb.BatchResponse.decode(response).results),
    );
  }

  /** @internal */
  fail(error: CisternError): void {
    this.sealed = true;
    for (const call of this.added) call.done(error);
  }

  /** @internal */
  private shareOut(results: pb.IResult[]): void {
    const errors = results.map(errorOfResult);
    this.added.forEach((call, i) => call.done(errors[i], results[i]));
    const first = errors.find(Boolean);
    const applied = this.added.some((call, i) => errors[i]?.mayHaveApplied ?? call.writes);
    if (first) throw new CisternError(first.reason, first.message, first.redisError, applied);
  }
}
