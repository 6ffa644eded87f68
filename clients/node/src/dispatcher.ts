import { type Call, LEASE } from "./call";
import { Connector, type Events } from "./connector";
import {
  CisternError,
  closed,
  mayPass,
  mayRetry,
  MOST_TRIES,
  pauseAfter,
  unanswered,
} from "./errors";
import { sendGathered } from "./gathering";
import { KeyOrder } from "./key-order";
import type { Link } from "./link";
import type { Settings } from "./options";
import { Pacer } from "./pacer";
import { errorOfResult, numberOf } from "./values";
import { pb } from "./wire";

const LINK_FAULTS = ["UNAUTHENTICATED", "SHUTTING_DOWN", "CISTERN_UNREACHABLE"];

/** Takes each call from its caller to its end: bounds, order, sending, retries and deadlines. */
export class Dispatcher implements Events {
  closing?: Promise<void>;

  private readonly connector: Connector;
  private readonly order = new KeyOrder();
  private calls = new Set<Call>();
  private readonly pacer = new Pacer(() => this.calls.size);
  private bytes = 0;
  private count = 0;
  private renewAt = 0;
  private flushing = false;
  private alarm?: NodeJS.Timeout;
  private alarmAt = Infinity;
  private onEmpty?: () => void;

  constructor(private readonly settings: Settings) {
    this.connector = new Connector(settings, this);
  }

  /** Throws, or else calls `call.done` once. */
  submit(call: Call): void {
    if (this.closing) throw closed();
    const bytes = this.bytes + call.request.length;
    const { size } = this.calls;
    if (size >= this.settings.maxPendingCalls || (size && bytes > this.settings.maxPendingBytes)) {
      throw new CisternError(
        "QUEUE_FULL",
        "the client is at its maxPendingCalls or maxPendingBytes",
      );
    }
    this.bytes = bytes;
    call.number = ++this.count;
    this.calls.add(call);
    this.order.add(call);
    this.wakeBy(call.deadline);
    this.stir();
  }

  abandon(call: Call, reason: string, message: string): void {
    if (call.finished) return;
    call.cancelRpc?.();
    this.finish(call, unanswered(reason, message, call.writes && !!call.link));
    this.stir();
  }

  /** Ends a lease, or a call of its own. `error` is what that failed with. */
  release(link: Link, kind: "streams" | "users", error?: CisternError): void {
    link[kind]--;
    if (error && LINK_FAULTS.includes(error.reason)) this.connector.retire(link);
    else this.connector.tidy(link);
  }

  /** Why no replica can be reached, if that is known. It then also looks for one. */
  outage(): CisternError | undefined {
    const failure = this.connector.outage();
    if (!failure || this.closing || !mayPass(failure)) return undefined;
    this.connector.connect();
    return failure;
  }

  close(): Promise<void> {
    return (this.closing ??= new Promise<void>((resolve) => {
      this.onEmpty = resolve;
      for (const call of this.calls)
        if (call.extraMs) this.abandon(call, "CLOSED", "the client was closed");
      if (!this.calls.size) this.pacer.add(resolve);
    }).then(() => {
      clearTimeout(this.alarm);
      this.connector.close();
    }));
  }

  /** The flush waits only for the rest of this turn of the event loop. */
  stir(): void {
    if (this.flushing || !this.order.candidates.length) return;
    this.flushing = true;
    setImmediate(() => {
      if (this.connector.current) this.flush(this.connector.current);
      else if (this.calls.size) this.connector.connect();
      this.flushing = false;
    });
  }

  onResults(link: Link, { indexes, results }: pb.MultiplexResponse): void {
    results.forEach((result, i) => {
      const index = numberOf(indexes[i]);
      this.conclude(link.unanswered.get(index)!, errorOfResult(result), result);
      link.unanswered.delete(index);
    });
    this.stir();
  }

  onLost(link: Link, errorFor: (writes: boolean) => CisternError): void {
    for (const call of link.unanswered.values()) this.conclude(call, errorFor(call.writes));
    link.unanswered.clear();
    this.stir();
  }

  onRefused(error: CisternError): void {
    for (const call of this.calls) if (!call.link) this.finish(call, error);
  }

  private flush(link: Link): void {
    const now = performance.now();
    const gathered: Call[] = [];
    link.used = true;
    if (this.count >= this.renewAt) this.renewTables(link);
    // To start one call may add candidates, which this loop then reaches.
    for (const call of this.order.candidates) {
      const shares = !call.method && call.request.length <= link.gatheredBytes;
      if (!this.start(call, link, shares ? link : call, now)) continue;
      if (shares) {
        link.unanswered.set(link.nextIndex++, call);
        gathered.push(call);
      } else {
        link[call.method === LEASE ? "streams" : "users"]++;
        if (call.method === LEASE) this.finish(call, undefined, link);
        else this.sendAlone(call, link);
      }
    }
    this.order.candidates = [];
    sendGathered(gathered, link, now);
  }

  /** V8 keeps all that passes through an old Map or Set until a full collection, which is slow. */
  private renewTables(link: Link): void {
    this.renewAt = this.count + this.calls.size + 200;
    this.calls = new Set(this.calls);
    link.unanswered = new Map(link.unanswered);
    this.order.renewTable();
  }

  private start(call: Call, link: Link, route: object, now: number): boolean {
    if (call.finished || call.link || call.notBefore || !this.order.mayStart(call, route))
      return false;
    if (call.deadline <= now) {
      this.expire(call);
    } else if (call.tries && this.order.isOvertaken(call)) {
      this.finish(call, call.lastError);
    } else if (link.header.length + call.request.length > link.maxMessageSize) {
      const message = `the request is over Cistern's limit of ${link.maxMessageSize} bytes`;
      this.finish(call, new CisternError("TOO_LARGE", message));
    } else {
      this.order.start(call, route);
      call.link = link;
      call.tries++;
    }
    return !call.finished;
  }

  private sendAlone(call: Call, link: Link): void {
    link.unary(call, (error, response) => {
      this.release(link, "users", call.finished ? undefined : error);
      const result =
        error || call.method ? undefined : pb.BatchResponse.decode(response).results[0];
      this.conclude(call, result ? errorOfResult(result) : error, result ?? response);
      this.stir();
    });
  }

  /** For a call in flight. */
  private conclude(call: Call, error: CisternError | undefined, answer?: unknown): void {
    if (call.finished) return;
    const again =
      error && mayRetry(error) ? performance.now() + pauseAfter(call.tries, error) : Infinity;
    if (again >= call.deadline || (call.tries >= MOST_TRIES && !error?.retryAfterMs)) {
      return this.finish(call, error, answer);
    }
    this.order.putBack(call);
    call.link = call.cancelRpc = undefined;
    call.lastError = error;
    call.notBefore = again;
    this.wakeBy(again);
  }

  private finish(call: Call, error: CisternError | undefined, answer?: unknown): void {
    if (call.link) this.order.land(call, !error || error.mayHaveApplied);
    else this.order.remove(call);
    this.calls.delete(call);
    this.bytes -= call.request.length;
    call.finished = true;
    this.pacer.add(() => call.done(error, answer));
    if (!this.calls.size && this.onEmpty) this.pacer.add(this.onEmpty);
  }

  private expire(call: Call): void {
    const cause = call.link ? undefined : (this.connector.failure ?? call.lastError);
    if (cause) this.finish(call, cause);
    else this.abandon(call, "TIMEOUT", "Cistern gave no answer before the call's deadline");
  }

  private wakeBy(time: number): void {
    if (time >= this.alarmAt) return;
    this.alarmAt = time;
    clearTimeout(this.alarm);
    // After the loop's next look at its sockets, so that a busy process does not miss an answer.
    const ring = () => setImmediate(() => this.sweep());
    this.alarm = setTimeout(ring, Math.min(Math.max(time - performance.now(), 5), 60_000));
  }

  private sweep(): void {
    const now = performance.now();
    let next = (this.alarmAt = Infinity);
    for (const call of this.calls) {
      if (call.deadline <= now) {
        this.expire(call);
        continue;
      }
      if (call.notBefore && call.notBefore <= now) {
        call.notBefore = 0;
        this.order.candidates.push(call);
      }
      next = Math.min(next, call.notBefore || call.deadline);
    }
    this.order.candidates = this.order.candidates.filter((call) => !call.finished);
    this.wakeBy(next);
    this.stir();
  }
}
