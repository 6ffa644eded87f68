const SMALLEST_PART = 16;

/**
 * Wakes callers in order, a third of them at a time. Callers who are woken all at once make their
 * next calls all at once, and the process and Cistern then take turns at being idle.
 */
export class Pacer {
  private readonly wakes: (() => void)[] = [];
  private running = false;

  /** `waiting` counts the callers who have no answer yet. */
  constructor(private readonly waiting: () => number) {}

  add(wake: () => void): void {
    this.wakes.push(wake);
    if (this.running) return;
    this.running = true;
    queueMicrotask(this.wakePart);
  }

  private readonly wakePart = (): void => {
    const size = Math.max(SMALLEST_PART, (this.wakes.length + this.waiting()) / 3 + 1);
    for (const wake of this.wakes.splice(0, size)) wake();
    this.running = this.wakes.length > 0;
    // One turn of the event loop gathers this part's calls, and the next writes them.
    if (this.running) setImmediate(() => setImmediate(this.wakePart));
  };
}
