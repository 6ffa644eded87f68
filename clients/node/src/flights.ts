/** What a request for a value came to. */
export type Flight = { stored?: Buffer; loaded?: unknown; hit?: true } | { thrown: unknown };

type Table = Map<string, { outcome: Promise<Flight>; giveUp: number }>;

/** The requests for a value that later callers may join, by key in Latin-1. */
export class Flights {
  // Apart by failIfUnreachable, so that each caller's own choice decides.
  private readonly strict: Table = new Map();
  private readonly lenient: Table = new Map();

  constructor(private readonly loadTimeoutMs: number) {}

  /** The key's flight, and whether it is another's. One that is overdue may hang, and is replaced. */
  join(key: string, strict: boolean, lead: () => Promise<Flight>): [Promise<Flight>, boolean] {
    const table = strict ? this.strict : this.lenient;
    const now = performance.now();
    const found = table.get(key);
    if (found && now < found.giveUp) return [found.outcome, true];
    const outcome: Promise<Flight> = lead().finally(
      () => table.get(key)?.outcome === outcome && table.delete(key),
    );
    table.set(key, { outcome, giveUp: now + this.loadTimeoutMs });
    return [outcome, false];
  }

  forget(key: string): void {
    this.strict.delete(key);
    this.lenient.delete(key);
  }

  forgetAll(): void {
    this.strict.clear();
    this.lenient.clear();
  }
}
