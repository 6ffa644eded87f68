package io.cistern.client;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;

/**
 * A {@link Client} with futures. Calls on one key run in the order made, awaited or not. Futures
 * that are answered together share a worker thread. A callback or loader that blocks holds up the
 * next for a few milliseconds, until another worker takes over.
 */
public final class AsyncClient<K, V> extends Operations<K, V> {
  AsyncClient(View<K, V> view) {
    super(view);
  }

  /** As {@link Client#getOrLoad}. The loader is called on a worker thread. */
  public CompletableFuture<V> getOrLoad(
      K key, LoadOptions options, Callable<CompletionStage<V>> loader) {
    return new Load<>(view, view.key(key), options, loader, view.session().threads::enqueue)
        .start();
  }

  /** As {@link Client#atomic}. */
  public <T> CompletableFuture<T> atomic(Function<Batch<K, V>, T> fill) {
    var batch = new Batch<>(view);
    T outcomes = fill.apply(batch);
    return run(batch.seal()).thenApply(done -> outcomes);
  }

  @Override
  <T> CompletableFuture<T> run(Call<T> call) {
    return view.session().start(call, view.timeout());
  }
}
