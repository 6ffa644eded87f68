package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.BatchRequest;
import io.cistern.v1.BatchResponse;
import io.cistern.v1.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Collects operations, on one thread. Their futures complete when the transaction has run. */
public final class Batch<K, V> extends Operations<K, V> {
  private record Step<T>(Call<T> call, CompletableFuture<T> outcome) {
    void settle(Result result, Throwable error) {
      Session.settle(outcome, call, result, error);
    }
  }

  private final List<Step<?>> steps = new ArrayList<>();
  private boolean sealed;

  Batch(View<K, V> view) {
    super(view);
  }

  @Override
  <T> CompletableFuture<T> run(Call<T> call) {
    if (sealed || call.method != null) {
      throw Errors.invalid(
          sealed
              ? "the batch has been sent"
              : "getMany, deleteMany and blocking commands cannot be in a batch");
    }
    var step = new Step<>(call, new CompletableFuture<T>());
    steps.add(step);
    return step.outcome;
  }

  Call<Void> seal() {
    sealed = true;
    ByteString request =
        ByteString.copyFrom(steps.stream().map(step -> step.call.request).toList())
            .concat(BatchRequest.newBuilder().setAtomic(true).build().toByteString());
    var whole =
        new Call<>(
            "Batch",
            request,
            steps.stream().flatMap(step -> step.call.keys.stream()).toList(),
            steps.stream().anyMatch(step -> step.call.writes),
            this::shareOut);
    whole.answer.exceptionallyAsync(this::failAll, view.session().threads.workers);
    return whole;
  }

  private Void failAll(Throwable error) {
    steps.forEach(step -> step.settle(null, error));
    return null;
  }

  private Void shareOut(Object response) {
    Iterator<Result> results =
        Wire.parse(BatchResponse.parser(), response).getResultsList().iterator();
    CisternException first = null;
    boolean applied = false;
    for (Step<?> step : steps) {
      Result result = results.next();
      CisternException error = Errors.ofResult(result);
      step.settle(result, error);
      applied |= error == null ? step.call.writes : error.mayHaveApplied();
      first = first == null ? error : first;
    }
    if (first != null) {
      throw new CisternException(
          first.reason(), first.getMessage(), first.redisError(), applied, Duration.ZERO);
    }
    return null;
  }
}
