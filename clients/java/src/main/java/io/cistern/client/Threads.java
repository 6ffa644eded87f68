package io.cistern.client;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A client's threads. All are daemons, and none starts before it is needed. Thread-safe. */
final class Threads {
  private static final long STALL_NANOS = 2_000_000;

  /** The workers that may run callbacks at once, unless those stall. */
  private static final int USUAL_DRAINS = Math.max(8, Runtime.getRuntime().availableProcessors());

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

  private final Queue<Runnable> callbacks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger drains = new AtomicInteger();
  private final AtomicBoolean flushing = new AtomicBoolean();
  private final AtomicBoolean watching = new AtomicBoolean();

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

  /** Keeps a caller's code off the loop. On another thread, it runs inline. */
  void handOver(Runnable callback) {
    if (loop.inEventLoop()) {
      enqueue(callback);
    } else {
      callback.run();
    }
  }

  /** Runs a caller's code on a worker. What comes in one turn of the loop wakes only one. */
  void enqueue(Runnable callback) {
    callbacks.add(callback);
    if (!flushing.getAndSet(true) && !post(this::flush)) {
      flush();
    }
  }

  void stop() {
    loop.parent().shutdownGracefully(20, 1000, TimeUnit.MILLISECONDS).awaitUninterruptibly();
  }

  private void flush() {
    flushing.set(false);
    if (drains.get() < USUAL_DRAINS) {
      addDrain();
    }
    if (!watching.getAndSet(true)) {
      workers.execute(this::watch);
    }
  }

  private void addDrain() {
    drains.incrementAndGet();
    workers.execute(
        () -> {
          try {
            for (Runnable next = callbacks.poll(); next != null; next = callbacks.poll()) {
              next.run();
            }
          } finally {
            drains.decrementAndGet();
          }
        });
  }

  /** A callback may wait for one behind it. This is not on the loop, which may stop first. */
  private void watch() {
    do {
      Runnable first = callbacks.peek();
      LockSupport.parkNanos(STALL_NANOS);
      if (first != null && first == callbacks.peek()) {
        addDrain();
      }
      watching.set(false);
    } while (!callbacks.isEmpty() && !watching.getAndSet(true));
  }
}
