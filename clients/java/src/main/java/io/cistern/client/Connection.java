package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.BorrowRequest;
import io.cistern.v1.BorrowResponse;

/** One Redis connection, for WATCH and MULTI. It is for one thread, in a try-with-resources. */
public final class Connection implements AutoCloseable {
  private final Session session;
  private final RpcStream stream;
  private final ByteString routingKey;
  private boolean closed;

  Connection(View<?, ?> view, ByteString routingKey) {
    this.routingKey = routingKey;
    session = view.session();
    stream = new RpcStream(session, "Borrow", true, view.timeout());
  }

  /** As {@link Client#execute}. After a REDIS_ERROR the connection can still be used. */
  public Object execute(Object... args) {
    if (session.dispatcher.isClosing()) {
      throw Errors.closed();
    }
    var request = BorrowRequest.newBuilder().addAllArgs(Wire.words(args)).setRoutingKey(routingKey);
    byte[] response;
    try {
      response = closed ? null : stream.write(request.build()).read();
    } finally {
      session.flights.clear();
    }
    if (response == null) {
      throw new CisternException("CLOSED", "the connection has been given back");
    }
    Object reply = Wire.toNative(Wire.parse(BorrowResponse.parser(), response).getReply());
    if (reply instanceof CisternException error) {
      throw error;
    }
    return reply;
  }

  /** Returns once the connection is back in its pool. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (stream) {
      stream.endRequests();
      stream.read();
    } catch (CisternException ignored) {
      // Every command has had its own answer.
    }
  }
}
