import type { Call } from "./call";
import type { Link } from "./link";
import { toDuration } from "./values";
import { pb } from "./wire";

/** A message has one timeout, so only calls with nearly the same deadline share it. */
export function sendGathered(calls: Call[], link: Link, now: number): void {
  for (let next = 0, first = calls[0]; first; first = calls[next]) {
    const pieces = [link.header];
    const slack = (first.deadline - now) / 64;
    let size = 0;
    let left = Infinity;
    for (let call: Call | undefined = first; call; call = calls[++next]) {
      size += call.request.length;
      const fits = size <= link.gatheredBytes && pieces.length <= link.gatheredCalls;
      const alike = call.trace === first.trace && Math.abs(call.deadline - first.deadline) <= slack;
      if (call !== first && !(fits && alike)) break;
      pieces.push(call.request);
      left = Math.min(left, call.deadline - now);
    }
    // A little less, so that Cistern's answer, which names the cause, comes in time.
    const timeout = toDuration(Math.max(left - Math.min(left / 16, 50), 1));
    pieces.push(pb.MultiplexRequest.encode({ timeout, traceparent: first.trace }).finish());
    link.multiplex.write(Buffer.concat(pieces));
  }
}
