import type { Call } from "./call";

/** The unfinished calls on one key. */
class Line {
  waiting: Call[] = [];
  inFlight = 0;
  writesInFlight = 0;
  /** The one that all those in flight took, if there is one. */
  route?: object;
  /** The number of the latest call that may have run. */
  lastRun = 0;
  lastWrite = 0;
}

/**
 * Keeps the calls on one key in the order made, whichever way they travel.
 *
 * Cistern keeps the order within a route: one Multiplex stream, or one call of its own. So a call
 * may join those in flight on its own route, and must otherwise wait for them, unless all only read.
 */
export class KeyOrder {
  /** May be able to start. One may repeat. */
  candidates: Call[] = [];
  private lines = new Map<string, Line>();

  add(call: Call): void {
    for (const key of call.keys) {
      let line = this.lines.get(key);
      if (!line) this.lines.set(key, (line = new Line()));
      line.waiting.push(call);
    }
    this.candidates.push(call);
  }

  mayStart(call: Call, route: object): boolean {
    return call.keys.every((key) => {
      const line = this.lines.get(key)!;
      const conflicts = call.writes ? line.inFlight : line.writesInFlight;
      return line.waiting[0] === call && (!conflicts || (line.route === route && !call.tries));
    });
  }

  /** Whether to send it again would put it after a later call. */
  isOvertaken(call: Call): boolean {
    return call.keys.some(
      (key) => this.lines.get(key)![call.writes ? "lastRun" : "lastWrite"] > call.number,
    );
  }

  start(call: Call, route: object): void {
    for (const key of call.keys) {
      const line = this.lines.get(key)!;
      line.route = !line.inFlight || line.route === route ? route : undefined;
      line.inFlight++;
      if (call.writes) line.writesInFlight++;
      line.waiting.shift();
      this.review(key, line);
    }
  }

  /** For a call in flight that is to be tried again. */
  putBack(call: Call): void {
    for (const key of call.keys) {
      const { waiting } = this.lines.get(key)!;
      const later = waiting.findIndex(({ number }) => number > call.number);
      waiting.splice(later < 0 ? waiting.length : later, 0, call);
    }
    this.land(call, false);
  }

  land(call: Call, mayHaveRun: boolean): void {
    for (const key of call.keys) {
      const line = this.lines.get(key)!;
      line.inFlight--;
      if (call.writes) line.writesInFlight--;
      if (mayHaveRun) line.lastRun = Math.max(line.lastRun, call.number);
      if (mayHaveRun && call.writes) line.lastWrite = Math.max(line.lastWrite, call.number);
      this.review(key, line);
    }
  }

  /** For a call that is waiting. */
  remove(call: Call): void {
    for (const key of call.keys) {
      const line = this.lines.get(key)!;
      line.waiting.splice(line.waiting.indexOf(call), 1);
      this.review(key, line);
    }
  }

  renewTable(): void {
    this.lines = new Map(this.lines);
  }

  private review(key: string, line: Line): void {
    if (line.waiting[0]) this.candidates.push(line.waiting[0]);
    else if (!line.inFlight) this.lines.delete(key);
  }
}
