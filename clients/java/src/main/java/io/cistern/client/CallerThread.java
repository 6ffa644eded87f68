package io.cistern.client;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;

/** Runs tasks on a thread that waits for their outcome, so that a loader has its transaction. */
final class CallerThread implements Executor {
  private final BlockingQueue<Runnable> tasks = new LinkedBlockingQueue<>();
  private final Executor fallback;
  private boolean left;

  /** {@code fallback} runs the tasks that come after the thread has left. */
  CallerThread(Executor fallback) {
    this.fallback = fallback;
  }

  @Override
  public synchronized void execute(Runnable task) {
    if (left) {
      fallback.execute(task);
    } else {
      tasks.add(task);
    }
  }

  /** One of the tasks must complete the future, unless it is done. An interrupt cancels it. */
  @SuppressWarnings("unchecked") // Its failure is unchecked, or the loader's own.
  <T, E extends Exception> T await(CompletableFuture<T> outcome) throws E {
    try {
      while (!outcome.isDone()) {
        tasks.take().run();
      }
    } catch (InterruptedException interrupt) {
      outcome.cancel(false);
      throw Errors.interrupted(false);
    } finally {
      leave();
    }
    Throwable failure = outcome.handle((value, error) -> error).join();
    if (failure instanceof Error error) {
      throw error;
    }
    if (failure != null) {
      throw (E) failure;
    }
    return outcome.join();
  }

  private synchronized void leave() {
    left = true;
    tasks.forEach(fallback::execute);
  }
}
