import type { StatusObject } from "@grpc/grpc-js";
import { setTimeout as sleep } from "node:timers/promises";
import { CisternError, closed, mayPass, pauseAfter } from "./errors";
import { Link } from "./link";
import { readToken, type Settings } from "./options";
import { findReplicas, openChannel, type Replica } from "./replicas";
import { pb } from "./wire";

const TICK_MS = 500;
const OUTAGE_MS = 2000;

export interface Events {
  onResults(link: Link, response: pb.MultiplexResponse): void;
  onLost(link: Link, errorFor: (writes: boolean) => CisternError): void;
  onRefused(error: CisternError): void;
  stir(): void;
}

/** Keeps a link to one replica, and moves to another when it must. */
export class Connector {
  current?: Link;
  /** Why no replica could be reached at the last try. */
  failure?: CisternError;

  private readonly links = new Set<Link>();
  private last?: Replica;
  private failedAt = 0;
  private misses = 0;
  private retryAt = 0;
  private connecting = false;
  private closed = false;
  private ticker?: NodeJS.Timeout;

  constructor(
    private readonly settings: Settings,
    private readonly events: Events,
  ) {}

  /** Looks for a new link. The current one is used until that is found. */
  connect(): void {
    if (this.connecting || this.closed) return;
    this.connecting = true;
    this.ticker ??= setInterval(() => this.tick(), TICK_MS).unref();
    this.openAny().catch((error: CisternError) => {
      this.connecting = false;
      // Only the token changed, and Cistern may not know the new one yet. A later tick tries again.
      if (this.current && !this.current.askedToReopen) return;
      this.failure = error;
      this.failedAt = performance.now();
      this.retryAt = performance.now() + pauseAfter(++this.misses + 1, error);
      // To hold on would keep a stopping replica from its exit.
      if (this.current) this.retire(this.current);
      if (!mayPass(error)) this.events.onRefused(error);
      this.events.stir();
    });
  }

  /** The failure, while it is recent enough to say something about the present. */
  outage(): CisternError | undefined {
    return performance.now() - this.failedAt < OUTAGE_MS ? this.failure : undefined;
  }

  retire(link: Link): void {
    if (link === this.current) this.current = undefined;
    link.endIfIdle();
  }

  tidy(link: Link): void {
    if (link !== this.current) link.endIfIdle();
  }

  close(): void {
    this.closed = true;
    this.current = undefined;
    clearInterval(this.ticker);
    for (const link of this.links) link.close();
  }

  private tick(): void {
    for (const link of this.links) {
      link.tick();
      if (!link.isSilent() && !(link.ended && !link.users && !link.streams)) continue;
      this.links.delete(link);
      this.retire(link);
      link.close();
    }
    readToken(this.settings).then(
      (token) => this.current && token !== this.current.token && this.connect(),
      () => {}, // A file that is being replaced keeps its last token.
    );
  }

  private async openAny(): Promise<void> {
    if (this.retryAt > performance.now()) await sleep(this.retryAt - performance.now());
    let failure: unknown;
    for (const replica of await findReplicas(this.settings.addresses, this.last)) {
      try {
        return await this.open(replica);
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  /** A link is used only once its replica has answered, so no call is sent into the unknown. */
  private async open(replica: Replica): Promise<void> {
    const token = await readToken(this.settings);
    const channel = await openChannel(replica, this.settings.tls);
    if (this.closed) throw closed();
    const link = new Link(replica, token, channel, this.settings.cache);
    this.links.add(link);
    await new Promise<void>((resolve, reject) => {
      link.multiplex.on("data", (bytes: Buffer) => {
        const response = pb.MultiplexResponse.decode(bytes);
        const greeting = !link.maxMessageSize;
        link.note(response);
        if (greeting && response.reopen) return link.close();
        if (greeting) resolve(this.adopt(link));
        this.events.onResults(link, response);
        if (response.reopen && link === this.current) this.connect();
        this.tidy(link);
      });
      link.multiplex.on("status", (end: StatusObject) => {
        reject(link.errorOf(end, false));
        // Responses that came before the status may still be in the stream's buffer.
        setImmediate(() => {
          link.ended = true;
          this.retire(link);
          this.events.onLost(link, (writes) => link.ending(end, writes));
        });
        if (link === this.current) this.current = undefined;
      });
    });
  }

  private adopt(link: Link): void {
    const former = this.current;
    this.current = link;
    this.last = link.replica;
    this.failure = undefined;
    this.connecting = false;
    this.misses = 0;
    former?.endIfIdle();
  }
}
