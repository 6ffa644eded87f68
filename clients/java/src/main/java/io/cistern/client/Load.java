package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.ExtendClaimRequest;
import io.cistern.v1.FillRequest;
import io.cistern.v1.GetOrClaimRequest;
import io.cistern.v1.GetOrClaimResponse;
import io.cistern.v1.Operation;
import io.cistern.v1.Result;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** One caller's getOrLoad. Its steps run one after another, on its executor. */
final class Load<V> {
  private static final Set<String> UNREACHABLE =
      Set.of("CISTERN_UNREACHABLE", "REDIS_UNREACHABLE", "REDIS_NOT_READY", "SHUTTING_DOWN");

  private final View<?, V> view;
  private final Session session;
  private final Settings settings;
  private final ByteString key;
  private final Flights.Name name;
  private final long waitEnd;
  private final LoadOptions options;
  private final Callable<CompletionStage<V>> loader;
  private final Executor executor;
  private final CompletableFuture<V> outcome = new CompletableFuture<>();

  /** What those who join this caller get: bytes, or null. If it is cancelled, they start again. */
  private final CompletableFuture<byte[]> flight = new CompletableFuture<>();

  Load(
      View<?, V> view,
      ByteString key,
      LoadOptions options,
      Callable<CompletionStage<V>> loader,
      Executor executor) {
    this.view = view;
    this.session = view.session();
    this.settings = session.settings;
    this.key = key;
    this.name = new Flights.Name(key, options.failIfUnreachable);
    this.waitEnd = System.nanoTime() + settings.loadTimeout().toNanos();
    this.options = options;
    this.loader = loader;
    this.executor = executor;
  }

  /** If the outcome is cancelled before the loader starts, that is not called. */
  CompletableFuture<V> start() {
    if (options.refreshBefore != null
        && (options.ttl == null || options.refreshBefore.compareTo(options.ttl) >= 0)) {
      return CompletableFuture.failedFuture(
          Errors.invalid("refreshBefore needs a ttl, and must be below it"));
    }
    join();
    return outcome;
  }

  private void join() {
    CompletableFuture<byte[]> joined = session.flights.join(name, flight, settings.loadTimeout());
    if (joined == flight) {
      ask();
    } else if (session.joiners.tryAcquire()) {
      then(
          joined.copy().orTimeout(waitEnd - System.nanoTime(), TimeUnit.NANOSECONDS),
          this::takeJoined);
    } else {
      outcome.completeExceptionally(
          new CisternException("QUEUE_FULL", "maxPendingCalls callers already wait for loads"));
    }
  }

  private void takeJoined(byte[] stored, Throwable error) {
    session.joiners.release();
    if (outcome.isDone()) {
      return;
    }
    if (error == null) {
      outcome.complete(stored == null ? null : view.values().decode(stored));
    } else if (error instanceof CancellationException) {
      join();
    } else if (error instanceof CisternException failure) {
      outcome.completeExceptionally(failure.copy());
    } else {
      outcome.completeExceptionally(
          new CisternException("TIMEOUT", "another caller's load outlasted loadTimeout"));
    }
  }

  private void ask() {
    var request =
        GetOrClaimRequest.newBuilder().setKey(key).setClaimTtl(Wire.toWire(settings.claimTtl()));
    if (options.refreshBefore != null) {
      request.setRefreshBefore(Wire.toWire(options.refreshBefore));
    }
    CisternException outage = session.dispatcher.outage();
    then(
        outage != null
            ? CompletableFuture.failedFuture(outage)
            : send(Operation.newBuilder().setGetOrClaim(request)),
        (result, error) -> {
          if (error != null) {
            takeFailure((CisternException) error, false);
          } else if (result.getGetOrClaim().getBusy()) {
            awaitOtherProcess(request.build());
          } else {
            take(result.getGetOrClaim());
          }
        });
  }

  private void awaitOtherProcess(GetOrClaimRequest request) {
    var wait =
        Call.alone(
            "GetOrClaim", request, List.of(), false, GetOrClaimResponse.parser(), got -> got);
    wait.extraTime = settings.loadTimeout();
    session.submit(wait, Duration.ofNanos(waitEnd - System.nanoTime()));
    then(
        wait.answer.thenApply(wait.decode),
        (got, error) -> {
          if (error != null) {
            takeFailure((CisternException) error, true);
          } else {
            take(got);
          }
        });
  }

  private void takeFailure(CisternException error, boolean waiting) {
    boolean silent = !waiting && Set.of("TIMEOUT", "OUTCOME_UNKNOWN").contains(error.reason());
    if (name.failIfUnreachable() || !(silent || UNREACHABLE.contains(error.reason()))) {
      fail(error.copy(), error);
    } else {
      settings.onError().accept(error);
      load(ByteString.EMPTY);
    }
  }

  private void take(GetOrClaimResponse got) {
    if (!got.hasValue()) {
      load(got.getClaim());
      return;
    }
    if (!got.getRefreshClaim().isEmpty()) {
      refresh(got.getRefreshClaim());
    }
    land(got.getValue().toByteArray());
    outcome.complete(view.value(true, got.getValue()));
  }

  private void refresh(ByteString claim) {
    if (!session.refreshes.tryAcquire()) {
      fill(claim, FillRequest.newBuilder());
      return;
    }
    Executor workers = session.threads.workers;
    var background = new Load<>(view, key, options, loader, workers);
    background.outcome.whenComplete(
        (value, error) -> {
          session.refreshes.release();
          if (error != null) {
            settings.onError().accept(error);
          }
        });
    workers.execute(() -> background.load(claim));
  }

  /** The claim is empty if the cache is unreachable. */
  private void load(ByteString claim) {
    if (outcome.isDone()) { // The caller has left, and its loader may need its thread.
      fill(claim, FillRequest.newBuilder());
      session.flights.remove(name, flight);
      flight.cancel(false);
      return;
    }
    var loaded = new CompletableFuture<V>();
    if (!claim.isEmpty()) {
      keep(claim, loaded, System.nanoTime() + settings.loadTimeout().toNanos());
    }
    try {
      loader
          .call()
          .whenComplete(
              (value, error) -> {
                if (error == null) {
                  loaded.complete(value);
                } else {
                  loaded.completeExceptionally(error);
                }
              });
    } catch (Exception | Error thrown) {
      // One wrapper is taken off, and it must not be the loader's own.
      loaded.completeExceptionally(new CompletionException(thrown));
    }
    then(loaded, (value, error) -> store(claim, value, error));
  }

  private void store(ByteString claim, V value, Throwable error) {
    var request = FillRequest.newBuilder();
    if (error != null) {
      String kind = error.getClass().getName(); // Its text may hold what others must not see.
      var shared = new CisternException("LOAD_FAILED", "another caller's load failed: " + kind);
      then(fill(claim, request.setFailure(kind)), (done, ignored) -> fail(error, shared));
      return;
    }
    byte[] stored;
    try {
      stored = view.values().encode(value);
    } catch (RuntimeException thrown) {
      store(claim, null, thrown);
      return;
    }
    if (stored != null) {
      request.setValue(ByteString.copyFrom(stored));
    }
    if (stored != null && options.ttl != null) {
      request.setTtl(Wire.toWire(options.ttl));
    }
    then(
        fill(claim, request),
        (done, ignored) -> {
          land(stored);
          outcome.complete(value);
        });
  }

  private void keep(ByteString claim, CompletableFuture<V> loaded, long giveUp) {
    Runnable extend =
        () -> {
          long left = Math.min(settings.claimTtl().toNanos(), giveUp - System.nanoTime());
          if (!loaded.isDone() && left > 0 && !session.dispatcher.isClosing()) {
            var request =
                ExtendClaimRequest.newBuilder()
                    .setKey(key)
                    .setClaim(claim)
                    .setClaimTtl(Wire.toWire(Duration.ofNanos(left)));
            send(Operation.newBuilder().setExtendClaim(request));
            keep(claim, loaded, giveUp);
          }
        };
    long pause = settings.claimTtl().toNanos() / 3;
    Executor workers = session.threads.workers;
    var due = new CompletableFuture<Boolean>().completeOnTimeout(true, pause, TimeUnit.NANOSECONDS);
    loaded.whenComplete((value, error) -> due.cancel(false));
    due.thenRunAsync(extend, workers);
  }

  /** With an empty request, gives the claim up. */
  private CompletableFuture<Result> fill(ByteString claim, FillRequest.Builder request) {
    if (claim.isEmpty()) {
      return CompletableFuture.completedFuture(null);
    }
    CompletableFuture<Result> filled =
        send(Operation.newBuilder().setFill(request.setKey(key).setClaim(claim)));
    filled.exceptionally(
        error -> {
          session.threads.workers.execute(
              () -> {
                if (request.hasValue()) {
                  fill(claim, FillRequest.newBuilder());
                }
                settings.onError().accept(unwrap(error));
              });
          return null;
        });
    return filled;
  }

  /** These may be repeated as reads may: a claim is used once, and a lost one only expires. */
  private CompletableFuture<Result> send(Operation.Builder operation) {
    Call<Result> call = Call.of(operation, List.of(key), false, result -> result);
    session.submit(call, view.timeout());
    return call.answer.thenApply(call.decode);
  }

  private <T> void then(CompletableFuture<T> future, BiConsumer<T, Throwable> step) {
    future.whenCompleteAsync(
        (value, error) -> {
          try {
            step.accept(value, unwrap(error));
          } catch (RuntimeException | Error thrown) {
            fail(thrown, new CisternException("LOAD_FAILED", thrown.getClass().getName()));
          }
        },
        executor);
  }

  private static Throwable unwrap(Throwable error) {
    return error instanceof CompletionException && error.getCause() != null
        ? error.getCause()
        : error;
  }

  private void land(byte[] stored) {
    session.flights.remove(name, flight);
    flight.complete(stored);
  }

  private void fail(Throwable own, CisternException shared) {
    session.flights.remove(name, flight);
    flight.completeExceptionally(shared);
    outcome.completeExceptionally(own);
  }
}
