import { Call } from "./call";
import type { Codec } from "./codecs";
import { CisternError, invalid } from "./errors";
import type { Flight } from "./flights";
import { operation } from "./operations";
import type { CallOptions } from "./options";
import { cancelled, type Session } from "./session";
import { bytesOf, toBytes, toDuration } from "./values";
import { pb } from "./wire";

export interface LoadOptions<T> extends CallOptions {
  ttlMs?: number;
  /** With less than this left to live, the value is loaded again in the background. */
  refreshBeforeMs?: number;
  /** JSON by default. */
  codec?: Codec<T>;
  /** Without this, the loader stands in for a cache that cannot be reached. */
  failIfUnreachable?: boolean;
}

const UNREACHABLE = [
  "CISTERN_UNREACHABLE",
  "REDIS_UNREACHABLE",
  "REDIS_NOT_READY",
  "SHUTTING_DOWN",
];
const MOST_REFRESHES = 32;

/** An exception's text may hold what other callers must not see. */
const kindOf = (thrown: unknown) =>
  thrown instanceof Error ? thrown.constructor.name : typeof thrown;

/** @internal One caller's getOrLoad. A caller who aborts leaves its load running for the others. */
export class Load<T> {
  constructor(
    private readonly session: Session,
    private readonly key: Buffer,
    private readonly loader: () => T | Promise<T>,
    private readonly codec: Codec<T>,
    private readonly options: LoadOptions<T>,
  ) {}

  async get(): Promise<T> {
    const { ttlMs = 0, refreshBeforeMs, failIfUnreachable, signal } = this.options;
    if (refreshBeforeMs !== undefined && !(refreshBeforeMs < ttlMs)) {
      throw invalid("refreshBeforeMs needs a ttlMs, and must be below it");
    }
    if (signal?.aborted) throw cancelled();
    const name = this.key.toString("latin1");
    const [outcome, joined] = this.session.flights.join(name, !!failIfUnreachable, () =>
      this.lead(),
    );
    const flight = await (joined || signal ? this.bounded(outcome, joined) : outcome);
    if ("thrown" in flight) {
      throw joined
        ? new CisternError("LOAD_FAILED", `another caller's load failed: ${kindOf(flight.thrown)}`)
        : flight.thrown;
    }
    return flight.stored && (joined || flight.hit)
      ? this.codec.decode(flight.stored)
      : (flight.loaded as T);
  }

  private bounded(flight: Promise<Flight>, waitsForAnother: boolean): Promise<Flight> {
    const { signal } = this.options;
    return new Promise((resolve, reject) => {
      const cancel = () => reject(cancelled());
      const giveUp = () =>
        reject(new CisternError("TIMEOUT", "another caller's load outlasted loadTimeoutMs"));
      const timer = waitsForAnother
        ? setTimeout(giveUp, this.session.settings.loadTimeoutMs)
        : undefined;
      signal?.addEventListener("abort", cancel);
      void flight.then(resolve, reject).finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", cancel);
      });
    });
  }

  private async lead(): Promise<Flight> {
    const got = await this.ask();
    if (got?.outcome !== "value") return this.load(got?.claim ?? undefined);
    if (got.refreshClaim.length) void this.refresh(got.refreshClaim);
    return { stored: bytesOf(got.value), hit: true };
  }

  /** Undefined if the cache is unreachable. */
  private async ask(): Promise<pb.GetOrClaimResponse | undefined> {
    const { settings, dispatcher } = this.session;
    const getOrClaim = {
      key: this.key,
      claimTtl: toDuration(settings.claimTtlMs),
      refreshBefore: toDuration(this.options.refreshBeforeMs),
    };
    let waiting = false;
    try {
      const outage = dispatcher.outage();
      if (outage) throw outage;
      const got = (await this.send({ getOrClaim })).getOrClaim as pb.GetOrClaimResponse;
      if (!(waiting = got.outcome === "busy")) return got;
      const request = pb.GetOrClaimRequest.encode(getOrClaim).finish();
      const wait = new Call("GetOrClaim", request, [], false, (raw: Buffer) =>
        pb.GetOrClaimResponse.decode(raw),
      );
      wait.extraMs = settings.loadTimeoutMs;
      return await this.session.run(() => wait, { timeoutMs: settings.loadTimeoutMs });
    } catch (error) {
      const { reason } = error as CisternError;
      const silent = (reason === "TIMEOUT" || reason === "OUTCOME_UNKNOWN") && !waiting;
      if (this.options.failIfUnreachable || !(silent || UNREACHABLE.includes(reason))) throw error;
      settings.onError(error);
    }
  }

  private async load(claim?: Uint8Array): Promise<Flight> {
    const keeper = claim && this.keep(claim);
    try {
      const loaded = await this.loader();
      const encoded = this.codec.encode(loaded);
      const stored = encoded === undefined ? undefined : toBytes(encoded);
      await this.fill(claim, stored && { value: stored, ttl: toDuration(this.options.ttlMs) });
      return { stored, loaded };
    } catch (thrown) {
      await this.fill(claim, { failure: kindOf(thrown) });
      return { thrown };
    } finally {
      clearInterval(keeper);
    }
  }

  private keep(claim: Uint8Array): NodeJS.Timeout {
    const { claimTtlMs, loadTimeoutMs } = this.session.settings;
    const giveUp = performance.now() + loadTimeoutMs;
    const keeper = setInterval(() => {
      const left = Math.min(claimTtlMs, giveUp - performance.now());
      if (left <= 0) return clearInterval(keeper);
      this.send({ extendClaim: { key: this.key, claim, claimTtl: toDuration(left) } }).then(
        (result) => result.extendClaim?.extended || clearInterval(keeper),
        () => {}, // The next turn tries again.
      );
    }, claimTtlMs / 3);
    return keeper.unref();
  }

  /** With no fields, gives the claim up. */
  private async fill(claim: Uint8Array | undefined, fields?: pb.IFillRequest): Promise<void> {
    if (!claim) return;
    await this.send({ fill: { key: this.key, claim, ...fields } }).catch((error) => {
      this.session.settings.onError(error);
      if (fields) void this.fill(claim);
    });
  }

  private async refresh(claim: Uint8Array): Promise<void> {
    if (this.session.refreshes >= MOST_REFRESHES) return this.fill(claim);
    this.session.refreshes++;
    const flight = await this.load(claim).finally(() => this.session.refreshes--);
    if ("thrown" in flight) this.session.settings.onError(flight.thrown);
  }

  /** These may be repeated as reads may: a claim is used once, and a lost one only expires. */
  private send(fields: pb.IOperation): Promise<pb.IResult> {
    return this.session.run(() => operation([this.key], false, fields, (result) => result), {
      timeoutMs: this.options.timeoutMs,
    });
  }
}
