package io.cistern.client;

import io.cistern.v1.SubscribeRequest;
import io.cistern.v1.SubscribeResponse;
import java.util.Collection;

/** It is in force until {@link #close}, which any thread may call. It reconnects by itself. */
public final class Subscription<K, V> implements AutoCloseable {
  /** A message; or a gap: messages may have been lost, and the subscription is in force again. */
  public record Event<K, V>(K channel, V payload, boolean gap) {}

  private final View<K, V> view;
  private final SubscribeRequest request;
  private volatile RpcStream stream;
  private volatile boolean closed;

  Subscription(View<K, V> view, Collection<K> channels, Collection<K> patterns) {
    this.view = view;
    request =
        SubscribeRequest.newBuilder()
            .addAllChannels(view.keys(channels))
            .addAllPatterns(patterns.stream().map(view::pattern).toList())
            .build();
    open();
  }

  /** Waits for an event, on one thread at a time. Null once it or its client is closed. */
  public Event<K, V> next() {
    for (int tries = 0; !closed; ) {
      try {
        if (tries > 0) {
          open();
          return new Event<>(null, null, true);
        }
        return read();
      } catch (CisternException error) {
        if (closed || error.reason().equals("CLOSED")) {
          break;
        }
        boolean refused = error.reason().equals("UNAUTHENTICATED") && tries > 0;
        if (refused || !(Errors.mayRetry(error) || error.reason().equals("TIMEOUT"))) {
          throw error;
        }
        RpcStream.pause(++tries, error);
      }
    }
    return null;
  }

  @Override
  public void close() {
    closed = true;
    stream.close();
  }

  private void open() {
    stream = new RpcStream(view.session(), "Subscribe", false, null);
    stream.write(request).endRequests();
    if (closed) {
      stream.close();
    }
    stream.read(); // The first response says that all are in force.
  }

  private Event<K, V> read() {
    byte[] message = stream.read();
    if (message == null) {
      throw new CisternException("SHUTTING_DOWN", "Cistern ended the subscription");
    }
    SubscribeResponse response = Wire.parse(SubscribeResponse.parser(), message);
    return response.getGap()
        ? new Event<>(null, null, true)
        : new Event<>(
            view.withoutPrefix(response.getChannel()),
            view.value(true, response.getPayload()),
            false);
  }
}
