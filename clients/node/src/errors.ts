import { type StatusObject, status } from "@grpc/grpc-js";

/** A failed call. Branch on `reason`, and never repeat a write that `mayHaveApplied`. */
export class CisternError extends Error {
  override name = "CisternError";

  constructor(
    readonly reason: string,
    message: string,
    /** The first word of Redis's own error, if it gave one. */
    readonly redisError = "",
    readonly mayHaveApplied = false,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export const MOST_TRIES = 5;

const PASSING = new Set([
  "CISTERN_UNREACHABLE",
  "CLIENT_LIMIT",
  "OVERLOADED",
  "POOL_EXHAUSTED",
  "POOL_SUSPENDED",
  "REDIS_NOT_READY",
  "REDIS_UNREACHABLE",
  "SHUTTING_DOWN",
]);

/** Whether the same call could succeed a moment later. */
export const mayPass = (error: CisternError) => PASSING.has(error.reason);

/** A new link reads the token again, and fails at once if that is no cure. */
export const mayRetry = (error: CisternError) =>
  !error.mayHaveApplied && (mayPass(error) || error.reason === "UNAUTHENTICATED");

export const pauseAfter = (tries: number, error: CisternError) =>
  error.retryAfterMs + (Math.min(10 * 2 ** tries, 500) * (1 + Math.random())) / 2;

export const invalid = (message: string) => new CisternError("INVALID_REQUEST", message);

export const closed = () => new CisternError("CLOSED", "the client is closed");

export const unanswered = (reason: string, message: string, writeWasSent: boolean) =>
  new CisternError(writeWasSent ? "OUTCOME_UNKNOWN" : reason, message, "", writeWasSent);

export const errorOfRedis = (text: string) =>
  new CisternError("REDIS_ERROR", text, text.split(" ")[0]);

export function errorOfRpc(end: StatusObject, address: string, writes: boolean): CisternError {
  const trailer = (name: string) => end.metadata.get(name).join("");
  if (trailer("cistern-reason")) {
    return new CisternError(
      trailer("cistern-reason"),
      end.details,
      trailer("cistern-redis-error"),
      trailer("cistern-may-have-applied") !== "",
      Number(trailer("grpc-retry-pushback-ms")),
    );
  }
  if (end.code === status.OK) return new CisternError("SHUTTING_DOWN", "Cistern ended the stream");
  if (end.code === status.UNIMPLEMENTED) {
    const message = `${address} is a Cistern older than 0.2.0, or is not Cistern's data port`;
    return new CisternError("UNSUPPORTED_SERVER", message);
  }
  const reason = end.code === status.DEADLINE_EXCEEDED ? "TIMEOUT" : "CISTERN_UNREACHABLE";
  return unanswered(reason, `Cistern at ${address}: ${end.details}`, writes);
}
