import * as grpc from "@grpc/grpc-js";
import type { Call } from "./call";
import { CisternError, errorOfRpc, unanswered } from "./errors";
import type { Replica } from "./replicas";
import { numberOf } from "./values";
import { pb } from "./wire";

const SERVICE = "/cistern.v1.CacheService/";
const PING = Buffer.alloc(0);
const PATIENCE_TICKS = 4;

const same = (bytes: Buffer) => bytes;

export type Duplex = grpc.ClientDuplexStream<Buffer, Buffer>;

/** One connection to one replica, with its Multiplex stream. */
export class Link {
  readonly header: Uint8Array;
  readonly multiplex: Duplex;
  unanswered = new Map<number, Call>();
  nextIndex = 0;
  /** Calls of their own. */
  users = 0;
  /** These keep the connection open, but not its Multiplex stream. */
  streams = 0;
  /** Since the last tick. */
  used = false;
  ended = false;
  askedToReopen = false;
  maxMessageSize = 0;
  gatheredBytes = 0;
  gatheredCalls = 0;

  /** Undefined while no sign of life is awaited. */
  private silentTicks?: number = 0;
  private closing = false;
  private readonly rpcs = new Set<{ cancel(): void }>();

  constructor(
    readonly replica: Replica,
    readonly token: string,
    private readonly channel: grpc.Client,
    cache: string | undefined,
  ) {
    this.header = pb.BatchRequest.encode({ cache }).finish();
    this.multiplex = this.stream("Multiplex", "");
    this.multiplex.write(PING);
  }

  /** Its end shows in the event `status`. */
  stream(method: string, trace: string, timeoutMs = Infinity): Duplex {
    const options = { deadline: Date.now() + timeoutMs };
    const rpc = this.channel.makeBidiStreamRequest(
      SERVICE + method,
      same,
      same,
      this.metadata(trace),
      options,
    );
    this.rpcs.add(rpc);
    return rpc.on("error", () => {}).on("status", () => this.rpcs.delete(rpc));
  }

  unary(call: Call, done: (error: CisternError | undefined, response: Buffer) => void): void {
    const rpc = this.channel.makeUnaryRequest(
      SERVICE + (call.method ?? "Batch"),
      same,
      same,
      Buffer.concat([this.header, call.request]),
      this.metadata(call.trace),
      { deadline: Date.now() + call.deadline - performance.now() },
      (error, response) => {
        this.rpcs.delete(rpc);
        done(error ? this.errorOf(error, call.writes) : undefined, response!);
      },
    );
    this.rpcs.add(rpc);
    call.cancelRpc = () => rpc.cancel();
  }

  errorOf(end: grpc.StatusObject, writes: boolean): CisternError {
    if (!this.isSilent()) return errorOfRpc(end, this.replica.address, writes);
    return unanswered(
      "CISTERN_UNREACHABLE",
      `Cistern at ${this.replica.address} does not answer`,
      writes,
    );
  }

  /** Why the Multiplex stream ended, for one of its unanswered calls. */
  ending(end: grpc.StatusObject, writes: boolean): CisternError {
    const error = this.errorOf(end, writes);
    // Cistern's reason holds for the calls that it did not answer. But at any status other than OK,
    // grpc-js drops the answers that it has not yet delivered.
    if (!writes || end.code === grpc.status.OK) return error;
    return unanswered(error.reason, error.message, true);
  }

  note({ limits, reopen }: pb.MultiplexResponse): void {
    this.askedToReopen ||= reopen;
    this.silentTicks = undefined;
    if (!limits) return;
    this.maxMessageSize = numberOf(limits.maxMessageSize);
    this.gatheredBytes = Math.min(256 << 10, this.maxMessageSize / 2);
    this.gatheredCalls = Math.min(1024, limits.maxBatchOperations ?? 1, this.maxMessageSize >> 5);
  }

  /** Ticks are counted, not seconds, so that a pause of this process blames nobody. */
  tick(): void {
    if (this.ended) return;
    if (this.silentTicks !== undefined) {
      this.silentTicks++;
    } else if (this.used || this.users || this.streams || this.unanswered.size || this.closing) {
      this.silentTicks = 0;
      if (!this.closing) this.multiplex.write(PING);
    }
    this.used = false;
  }

  isSilent(): boolean {
    return (this.silentTicks ?? 0) >= PATIENCE_TICKS;
  }

  endIfIdle(): void {
    if (this.users || this.unanswered.size || this.closing) return;
    this.closing = true;
    this.multiplex.end();
  }

  /** Ends every call on it. */
  close(): void {
    for (const rpc of this.rpcs) rpc.cancel();
    this.channel.close();
  }

  private metadata(trace: string): grpc.Metadata {
    const metadata = new grpc.Metadata();
    if (this.token) metadata.set("authorization", `Bearer ${this.token}`);
    if (trace) metadata.set("traceparent", trace);
    return metadata;
  }
}
