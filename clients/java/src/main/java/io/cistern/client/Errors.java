package io.cistern.client;

import io.cistern.v1.Result;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Makes errors, and says what each means for a retry. */
final class Errors {
  static final int MOST_TRIES = 5;

  private static final Set<String> PASSING =
      Set.of(
          "CISTERN_UNREACHABLE",
          "CLIENT_LIMIT",
          "OVERLOADED",
          "POOL_EXHAUSTED",
          "POOL_SUSPENDED",
          "REDIS_NOT_READY",
          "REDIS_UNREACHABLE",
          "SHUTTING_DOWN");

  private Errors() {}

  /** Whether the same call could succeed a moment later. */
  static boolean mayPass(CisternException error) {
    return PASSING.contains(error.reason());
  }

  /** A new link reads the token again, and fails at once if that is no cure. */
  static boolean mayRetry(CisternException error) {
    return !error.mayHaveApplied() && (mayPass(error) || error.reason().equals("UNAUTHENTICATED"));
  }

  static long pauseNanos(int tries, CisternException error) {
    long longest = TimeUnit.MILLISECONDS.toNanos(Math.min(10L << Math.min(tries, 6), 500));
    return error.retryAfter().toNanos()
        + ThreadLocalRandom.current().nextLong(longest / 2, longest);
  }

  static CisternException invalid(String message) {
    return new CisternException("INVALID_REQUEST", message);
  }

  static CisternException closed() {
    return new CisternException("CLOSED", "the client is closed");
  }

  static CisternException interrupted(boolean writeWasSent) {
    Thread.currentThread().interrupt();
    return unanswered("CANCELLED", "the thread was interrupted", writeWasSent);
  }

  static CisternException unanswered(String reason, String message, boolean writeWasSent) {
    String known = writeWasSent ? "OUTCOME_UNKNOWN" : reason;
    return new CisternException(known, message, "", writeWasSent, Duration.ZERO);
  }

  static CisternException ofRedis(String text) {
    return new CisternException("REDIS_ERROR", text, text.split(" ", 2)[0], false, Duration.ZERO);
  }

  /** Null for a success. */
  static CisternException ofResult(Result result) {
    if (!result.hasError()) {
      return null;
    }
    var error = result.getError();
    return new CisternException(
        error.getReason(),
        error.getMessage(),
        error.getRedisError(),
        error.getMayHaveApplied(),
        Wire.fromWire(error.getRetryAfter()));
  }

  static CisternException ofRpc(Status status, Metadata trailers, Object address, boolean writes) {
    String reason = trailer(trailers, "cistern-reason", "");
    String details = Objects.toString(status.getDescription(), status.getCode().name());
    if (!reason.isEmpty()) {
      return new CisternException(
          reason,
          details,
          trailer(trailers, "cistern-redis-error", ""),
          !trailer(trailers, "cistern-may-have-applied", "").isEmpty(),
          Duration.ofMillis(Long.parseLong(trailer(trailers, "grpc-retry-pushback-ms", "0"))));
    }
    String cause = status.getCause() == null ? "" : ": " + status.getCause().getMessage();
    String message = "Cistern at " + address + ": " + details + cause;
    return switch (status.getCode()) {
      case OK -> new CisternException("SHUTTING_DOWN", "Cistern ended the stream");
      case UNIMPLEMENTED ->
          new CisternException(
              "UNSUPPORTED_SERVER",
              address + " is a Cistern older than 0.2.0, or is not Cistern's data port");
      case DEADLINE_EXCEEDED -> unanswered("TIMEOUT", message, writes);
      default -> unanswered("CISTERN_UNREACHABLE", message, writes);
    };
  }

  private static String trailer(Metadata trailers, String name, String fallback) {
    return Objects.toString(trailers.get(Wire.header(name)), fallback);
  }
}
