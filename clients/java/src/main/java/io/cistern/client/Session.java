package io.cistern.client;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;

/** What all views of one client share. Thread-safe. */
final class Session {
  private static final Duration LONGEST = Duration.ofDays(10 * 365);

  final Settings settings;
  final Threads threads = new Threads();
  final Dispatcher dispatcher;
  final Flights flights = new Flights();

  /** Bounds those who join a flight. As calls, they could crowd out the Fill that they wait for. */
  final Semaphore joiners;

  /** Bounds those in the background. */
  final Semaphore refreshes = new Semaphore(32);

  Session(Settings settings) {
    this.settings = settings;
    joiners = new Semaphore(settings.maxPendingCalls());
    dispatcher = new Dispatcher(settings, threads);
  }

  /** With a null {@code timeout}, the client's own applies. */
  void submit(Call<?> call, Duration timeout) {
    Duration span = timeout != null ? timeout : settings.timeout().plus(call.extraTime);
    call.deadline = System.nanoTime() + (span.compareTo(LONGEST) < 0 ? span : LONGEST).toNanos();
    call.trace = settings.sampledTrace();
    dispatcher.submit(call);
    if (call.writes) {
      flights.forget(call.keys);
    }
  }

  <T> T await(Call<T> call, Duration timeout) {
    call.blocksCaller = true;
    submit(call, timeout);
    try {
      try {
        return call.decode.apply(call.answer.get());
      } catch (InterruptedException interrupt) {
        dispatcher.cancel(call); // Only the loop knows whether it was sent.
        Thread.currentThread().interrupt();
        return call.decode.apply(call.answer.join());
      }
    } catch (ExecutionException | CompletionException failure) {
      throw ((CisternException) failure.getCause()).copy();
    }
  }

  <T> CompletableFuture<T> start(Call<T> call, Duration timeout) {
    var outcome =
        new CompletableFuture<T>() {
          @Override
          public boolean cancel(boolean interrupt) {
            dispatcher.cancel(call);
            return super.cancel(interrupt);
          }
        };
    call.answer.whenComplete(
        (answer, error) -> threads.handOver(() -> settle(outcome, call, answer, error)));
    submit(call, timeout);
    return outcome;
  }

  static <T> void settle(
      CompletableFuture<T> outcome, Call<T> call, Object answer, Throwable error) {
    try {
      if (error == null) {
        outcome.complete(call.decode.apply(answer));
      } else {
        outcome.completeExceptionally(error);
      }
    } catch (RuntimeException | Error thrown) {
      outcome.completeExceptionally(thrown);
    }
  }
}
