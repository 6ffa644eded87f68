import { status, type StatusObject } from "@grpc/grpc-js";
import { Call, LEASE } from "./call";
import { type CisternError, closed, unanswered } from "./errors";
import type { Duplex, Link } from "./link";
import type { CallOptions } from "./options";
import type { Session } from "./session";

/** One RPC, which holds its link until it ends. It has a deadline only if its caller gave one. */
export class RpcStream {
  private readonly rpc: Duplex;
  private readonly end: Promise<CisternError | undefined>;
  private over = false;
  private cancelled = false;
  private wake = () => {};

  static async open(
    session: Session,
    method: string,
    writes: boolean,
    options: CallOptions,
  ): Promise<RpcStream> {
    const lease: Call<RpcStream> = new Call(
      LEASE,
      Buffer.alloc(0),
      [],
      false,
      (link: Link) =>
        new RpcStream(
          session,
          link,
          link.stream(method, lease.trace, options.timeoutMs),
          writes,
          options.signal,
        ),
    );
    return session.run(() => lease, options);
  }

  private constructor(
    session: Session,
    private readonly link: Link,
    rpc: Duplex,
    writes: boolean,
    signal?: AbortSignal,
  ) {
    const cancel = () => this.cancel();
    signal?.addEventListener("abort", cancel);
    this.rpc = rpc.on("readable", () => this.wake());
    this.end = new Promise((resolve) => {
      rpc.on("status", (end: StatusObject) => {
        signal?.removeEventListener("abort", cancel);
        let error = end.code === status.OK ? undefined : link.errorOf(end, writes);
        if (error && this.cancelled)
          error = unanswered("CANCELLED", "the call was cancelled", writes);
        else if (error && session.dispatcher.closing)
          error = unanswered("CLOSED", closed().message, writes);
        session.dispatcher.release(link, "streams", error);
        resolve(error);
        this.over = true;
        this.wake();
      });
    });
  }

  write(request: Uint8Array): this {
    if (!this.over) this.rpc.write(Buffer.concat([this.link.header, request]));
    return this;
  }

  endRequests(): this {
    this.rpc.end();
    return this;
  }

  /** Undefined at a good end. For one reader at a time. */
  async read(): Promise<Buffer | undefined> {
    for (;;) {
      const response = this.rpc.read() as Buffer | null;
      if (response) return response;
      if (this.over) break;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
    const error = await this.end;
    if (error) throw error;
  }

  cancel(): void {
    this.cancelled = true;
    this.rpc.cancel();
  }
}
