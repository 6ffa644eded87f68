package io.cistern.client;

import io.cistern.v1.BatchResponse;
import io.cistern.v1.MultiplexResponse;
import io.cistern.v1.Result;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Takes each call from its caller to its end: bounds, order, sending, retries and deadlines. Its
 * state is the loop's, and the methods that are not private or events are for any thread.
 */
final class Dispatcher implements Connector.Events {
  private static final Set<String> LINK_FAULTS =
      Set.of("UNAUTHENTICATED", "SHUTTING_DOWN", "CISTERN_UNREACHABLE");
  private static final long SHORTEST_SLEEP = 5_000_000;

  private final Settings settings;
  private final Threads threads;
  private final Connector connector;
  private final AtomicInteger pendingCalls = new AtomicInteger();
  private final AtomicLong pendingBytes = new AtomicLong();
  private final CompletableFuture<Void> drained = new CompletableFuture<>();
  private volatile boolean closing;

  private final KeyOrder order = new KeyOrder();
  private final Set<Call<?>> calls = new LinkedHashSet<>();
  private long count;
  private boolean flushing;
  private Future<?> alarm;
  private long alarmAt;

  Dispatcher(Settings settings, Threads threads) {
    this.settings = settings;
    this.threads = threads;
    connector = new Connector(settings, threads, this);
  }

  /** Completes the call's answer, perhaps inline. */
  void submit(Call<?> call) {
    int number = pendingCalls.incrementAndGet();
    long bytes = pendingBytes.addAndGet(call.request.size());
    if (number > settings.maxPendingCalls() || (number > 1 && bytes > settings.maxPendingBytes())) {
      answer(
          call,
          null,
          new CisternException(
              "QUEUE_FULL", "the client is at its maxPendingCalls or maxPendingBytes"));
    } else if (closing || !threads.post(() -> accept(call))) {
      answer(call, null, Errors.closed());
    }
  }

  void cancel(Call<?> call) {
    threads.post(() -> abandon(call, "CANCELLED", "the call was cancelled"));
  }

  /** Ends a lease. {@code error} is what its stream failed with, or null. */
  void release(Link link, CisternException error) {
    threads.post(
        () -> {
          link.streams--;
          review(link, error);
        });
  }

  /** Why no replica can be reached, if that is known. It then also looks for one. */
  CisternException outage() {
    CisternException failure = connector.recentFailure();
    return failure != null
            && !closing
            && Errors.mayPass(failure)
            && threads.post(connector::connect)
        ? failure
        : null;
  }

  boolean isClosing() {
    return closing;
  }

  void close() {
    closing = true;
    threads.post(
        () -> {
          for (Call<?> call : List.copyOf(calls)) {
            if (!call.extraTime.isZero()) {
              abandon(call, "CLOSED", "the client was closed");
            }
          }
          stopIfDrained();
        });
    drained.join();
    threads.stop();
  }

  /** The flush waits only for the tasks that the loop already has. */
  @Override
  public void stir() {
    if (!flushing && !order.candidates.isEmpty()) {
      flushing = threads.post(this::flush);
    }
  }

  @Override
  public void onResults(Link link, MultiplexResponse response) {
    for (int i = 0; i < response.getResultsCount(); i++) {
      Result result = response.getResults(i);
      conclude(link.unanswered.remove(response.getIndexes(i)), result, Errors.ofResult(result));
    }
    stir();
  }

  @Override
  public void onLost(Link link, Status status, Metadata trailers) {
    link.unanswered
        .values()
        .forEach(call -> conclude(call, null, link.errorOf(status, trailers, call.writes)));
    link.unanswered.clear();
    stir();
  }

  @Override
  public void onRefused(CisternException error) {
    calls.stream()
        .filter(call -> call.link == null)
        .toList()
        .forEach(call -> finish(call, null, error));
  }

  private void accept(Call<?> call) {
    if (drained.isDone() || (closing && !call.extraTime.isZero())) {
      answer(call, null, Errors.closed());
      return;
    }
    call.number = ++count;
    calls.add(call);
    order.add(call);
    wakeBy(call.deadline);
    stir();
  }

  private void flush() {
    Link link = connector.current;
    if (link != null) {
      sendCandidates(link);
    } else if (!calls.isEmpty()) {
      connector.connect();
    }
    flushing = false;
  }

  private void sendCandidates(Link link) {
    long now = System.nanoTime();
    var gathered = new ArrayDeque<Call<?>>();
    link.used = true;
    while (!order.candidates.isEmpty()) {
      Call<?> call = order.candidates.remove();
      boolean shares = call.method == null && call.request.size() <= link.gatheredBytes;
      if (!start(call, link, shares ? link : call, now)) {
        continue;
      }

      if (shares) {
        gathered.add(call);
      } else if (Call.LEASE.equals(call.method)) {
        link.streams++;
        finish(call, link, null);
      } else {
        link.users++;
        link.sendAlone(
            call,
            (response, error) -> threads.post(() -> takeResponse(call, link, response, error)));
      }
    }
    link.sendGathered(gathered, now);
  }

  private boolean start(Call<?> call, Link link, Object route, long now) {
    if (call.finished || call.link != null || call.pausing || !order.mayStart(call, route)) {
      return false;
    }
    if (call.deadline - now <= 0) {
      expire(call);
    } else if (call.tries > 0 && !call.blocksCaller && order.isOvertaken(call)) {
      finish(call, null, call.lastError);
    } else if (link.header.size() + call.request.size() > link.maxMessageSize) {
      String message = "the request is over Cistern's limit of " + link.maxMessageSize + " bytes";
      finish(call, null, new CisternException("TOO_LARGE", message));
    } else {
      order.start(call, route);
      call.link = link;
      call.tries++;
    }
    return !call.finished;
  }

  private void takeResponse(Call<?> call, Link link, byte[] response, CisternException error) {
    link.users--;
    review(link, call.finished ? null : error);
    if (error == null && call.method == null) {
      Result result = Wire.parse(BatchResponse.parser(), response).getResults(0);
      conclude(call, result, Errors.ofResult(result));
    } else {
      conclude(call, response, error);
    }
    stir();
  }

  private void review(Link link, CisternException error) {
    if (error != null && LINK_FAULTS.contains(error.reason())) {
      connector.retire(link);
    }
    connector.tidy(link);
  }

  /** For a call in flight. */
  private void conclude(Call<?> call, Object answer, CisternException error) {
    if (call.finished) {
      return;
    }
    boolean again =
        error != null
            && Errors.mayRetry(error)
            && (call.tries < Errors.MOST_TRIES || !error.retryAfter().isZero());
    long pause = again ? Errors.pauseNanos(call.tries, error) : 0;
    if (!again || call.deadline - System.nanoTime() <= pause) {
      finish(call, answer, error);
      return;
    }
    order.putBack(call);
    call.link = null;
    call.cancelRpc = null;
    call.lastError = error;
    call.pausing = true;
    Runnable resume =
        () -> {
          call.pausing = false;
          order.candidates.add(call);
          stir();
        };
    threads.loop.schedule(resume, pause, TimeUnit.NANOSECONDS);
  }

  private void abandon(Call<?> call, String reason, String message) {
    if (!calls.contains(call)) {
      return;
    }
    if (call.cancelRpc != null) {
      call.cancelRpc.run();
    }
    finish(call, null, Errors.unanswered(reason, message, call.writes && call.link != null));
    stir();
  }

  private void expire(Call<?> call) {
    CisternException cause = connector.failure != null ? connector.failure : call.lastError;
    if (cause != null && call.link == null) {
      finish(call, null, cause);
    } else {
      abandon(call, "TIMEOUT", "Cistern gave no answer before the call's deadline");
    }
  }

  private void finish(Call<?> call, Object answer, CisternException error) {
    if (call.link != null) {
      order.land(call, error == null || error.mayHaveApplied());
    } else {
      order.remove(call);
    }
    calls.remove(call);
    call.finished = true;
    answer(call, answer, error);
    if (closing && calls.isEmpty()) {
      threads.post(this::stopIfDrained);
    }
  }

  private void answer(Call<?> call, Object answer, CisternException error) {
    pendingCalls.decrementAndGet();
    pendingBytes.addAndGet(-call.request.size());
    if (error == null) {
      call.answer.complete(answer);
    } else {
      call.answer.completeExceptionally(error);
    }
  }

  private void stopIfDrained() {
    if (calls.isEmpty()) {
      connector.close();
      drained.complete(null);
    }
  }

  private void wakeBy(long time) {
    if (alarm != null && time - alarmAt >= 0) {
      return;
    }
    if (alarm != null) {
      alarm.cancel(false);
    }
    alarmAt = time;
    alarm =
        threads.loop.schedule(
            this::sweep, Math.max(time - System.nanoTime(), SHORTEST_SLEEP), TimeUnit.NANOSECONDS);
  }

  private void sweep() {
    long now = System.nanoTime();
    alarm = null;
    calls.stream().filter(call -> call.deadline - now <= 0).toList().forEach(this::expire);
    calls.forEach(call -> wakeBy(call.deadline));
    order.candidates.removeIf(call -> call.finished);
    stir();
  }
}
