package io.cistern.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** One RPC, which holds its link until it ends. Its calls block, and only close is thread-safe. */
final class RpcStream implements Link.Listener, AutoCloseable {
  private record End(CisternException error) {}

  private final Session session;
  private final Link link;
  private final boolean writes;
  private final ClientCall<byte[], byte[]> rpc;
  private final BlockingQueue<Object> events = new LinkedBlockingQueue<>(); // One response at most.
  private volatile boolean cancelled;
  private volatile boolean ended;

  /** With a null {@code timeout}, it lasts as long as it must. */
  RpcStream(Session session, String method, boolean writes, Duration timeout) {
    var lease = new Call<>(Call.LEASE, ByteString.EMPTY, List.of(), false, Link.class::cast);
    this.session = session;
    this.writes = writes;
    link = session.await(lease, timeout);
    var options =
        timeout == null
            ? CallOptions.DEFAULT
            : CallOptions.DEFAULT.withDeadlineAfter(
                TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
    rpc = link.start(method, options, lease.trace, this);
  }

  /** Gives {@code take} responses while it wants more, and returns the last. It may start again. */
  static byte[] readAll(
      View<?, ?> view, String method, MessageLite request, boolean writes, Predicate<byte[]> take) {
    for (int tries = 1; ; tries++) {
      try (var stream = new RpcStream(view.session(), method, writes, view.timeout())) {
        stream.write(request).endRequests();
        byte[] last = null;
        Object event = stream.nextEvent();
        while (event instanceof byte[] response && take.test(last = response)) {
          event = stream.nextEvent();
        }
        if (!(event instanceof End end) || end.error == null) {
          return last;
        }
        if (tries == Errors.MOST_TRIES || !Errors.mayRetry(end.error)) {
          throw end.error.copy();
        }
        pause(tries, end.error);
      }
    }
  }

  static void pause(int tries, CisternException error) {
    try {
      TimeUnit.NANOSECONDS.sleep(Errors.pauseNanos(tries, error));
    } catch (InterruptedException interrupt) {
      throw Errors.interrupted(false);
    }
  }

  synchronized RpcStream write(MessageLite request) {
    ifOpen(() -> rpc.sendMessage(link.header.concat(request.toByteString()).toByteArray()));
    return this;
  }

  synchronized void endRequests() {
    ifOpen(rpc::halfClose);
  }

  /** Null at a good end. */
  byte[] read() {
    Object event = nextEvent();
    if (event instanceof End end && end.error != null) {
      throw end.error.copy();
    }
    return event instanceof byte[] response ? response : null;
  }

  private Object nextEvent() {
    try {
      ifOpen(() -> rpc.request(1));
      Object event = events.take();
      if (event instanceof End) {
        events.add(event);
      }
      return event;
    } catch (InterruptedException interrupt) {
      close();
      throw Errors.interrupted(writes);
    }
  }

  /** The RPC hands its work to the loop, which stops when the client is closed. */
  private void ifOpen(Runnable use) {
    try {
      if (!cancelled && !ended) {
        use.run();
      }
    } catch (RejectedExecutionException stopped) {
      end(Errors.unanswered("CLOSED", "the client was closed", writes));
    }
  }

  private void end(CisternException error) {
    ended = true;
    events.add(new End(error));
  }

  @Override
  public void onResponse(byte[] response) {
    events.add(response);
  }

  @Override
  public void onEnd(Status status, Metadata trailers) {
    CisternException error = status.isOk() ? null : link.errorOf(status, trailers, writes);
    if (error != null && (cancelled || session.dispatcher.isClosing())) {
      error = Errors.unanswered("CLOSED", "the stream was closed", writes);
    }
    session.dispatcher.release(link, error);
    end(error);
  }

  @Override
  public synchronized void close() {
    ifOpen(
        () -> {
          cancelled = true; // First, since onEnd may run inline.
          rpc.cancel("the caller has left", null);
        });
  }
}
