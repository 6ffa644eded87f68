package io.cistern.client;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A client's threads. All are daemons, and none starts before it is needed. Thread-safe. */
final class Threads {
  /** Does the client's I/O and owns its state, so it never runs a caller's code. */
  final EventLoop loop = new NioEventLoopGroup(1, new DefaultThreadFactory("cistern", true)).next();

  /** For what may block: files, the resolver, callbacks and loaders. Idle ones soon end. */
  final Executor workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          2,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          new DefaultThreadFactory("cistern-worker", true));

  private List<Runnable> callbacks = new ArrayList<>();

  /** Never inline. False once the loop has stopped. */
  boolean post(Runnable task) {
    try {
      loop.execute(task);
      return true;
    } catch (RejectedExecutionException stopped) {
      return false;
    }
  }

  /** Runs {@code work} on a worker, and then one of the other two on the loop. */
  <T> void offload(Supplier<T> work, Consumer<T> onResult, Consumer<CisternException> onError) {
    workers.execute(
        () -> {
          try {
            T result = work.get();
            post(() -> onResult.accept(result));
          } catch (CisternException error) {
            post(() -> onError.accept(error));
          } catch (RuntimeException | LinkageError error) {
            post(
                () ->
                    onError.accept(new CisternException("CISTERN_UNREACHABLE", error.toString())));
          }
        });
  }

  /** Runs a caller's code on a worker. What the loop hands over in one turn shares a worker. */
  void handOver(Runnable callback) {
    if (!loop.inEventLoop()) {
      callback.run();
      return;
    }
    callbacks.add(callback);
    if (callbacks.size() == 1 && !post(this::flushCallbacks)) {
      flushCallbacks();
    }
  }

  void stop() {
    loop.parent().shutdownGracefully(20, 1000, TimeUnit.MILLISECONDS).awaitUninterruptibly();
  }

  private void flushCallbacks() {
    List<Runnable> due = callbacks;
    callbacks = new ArrayList<>();
    workers.execute(() -> due.forEach(Runnable::run));
  }
}
