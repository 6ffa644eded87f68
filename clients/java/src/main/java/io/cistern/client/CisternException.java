package io.cistern.client;

import java.time.Duration;

/** A failed call. Branch on {@link #reason}, and never repeat a write that may have applied. */
public final class CisternException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String reason;
  private final String redisError;
  private final boolean mayHaveApplied;
  private final Duration retryAfter;

  CisternException(String reason, String message) {
    this(reason, message, "", false, Duration.ZERO);
  }

  CisternException(
      String reason, String message, String redisError, boolean applied, Duration retryAfter) {
    super(message);
    this.reason = reason;
    this.redisError = redisError;
    this.mayHaveApplied = applied;
    this.retryAfter = retryAfter;
  }

  /** Such as {@code TIMEOUT} or {@code POOL_EXHAUSTED}. */
  public String reason() {
    return reason;
  }

  /** The first word of Redis's own error, or the empty text. */
  public String redisError() {
    return redisError;
  }

  public boolean mayHaveApplied() {
    return mayHaveApplied;
  }

  public Duration retryAfter() {
    return retryAfter;
  }

  /** The same failure, with this thread's stack. */
  CisternException copy() {
    return new CisternException(reason, getMessage(), redisError, mayHaveApplied, retryAfter);
  }

  @Override
  public String toString() {
    return getClass().getName() + ": " + reason + ": " + getMessage();
  }
}
