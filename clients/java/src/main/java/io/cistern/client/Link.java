package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.BatchRequest;
import io.cistern.v1.MultiplexRequest;
import io.cistern.v1.MultiplexResponse;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/**
 * One connection to one replica, with its Multiplex stream. It is the loop's, except where noted.
 */
final class Link {
  private static final byte[] PING = {};
  private static final int PATIENCE_TICKS = 4;

  interface Listener {
    void onResponse(byte[] response);

    void onEnd(Status status, Metadata trailers);
  }

  final Replica replica;
  final String token;
  final ByteString header;
  final Map<Long, Call<?>> unanswered = new HashMap<>();
  long nextIndex;

  /** Calls of their own. */
  int users;

  /** These keep the connection open, but not its Multiplex stream. */
  int streams;

  /** Since the last tick. */
  boolean used;

  /** By its replica. */
  boolean toldToLeave;

  boolean ended;
  boolean closed;
  long maxMessageSize;
  long gatheredBytes;
  long gatheredCalls;

  private final ManagedChannel channel;
  private ClientCall<byte[], byte[]> multiplex;

  /** -1 while no sign of life is awaited. */
  private volatile int silentTicks;

  private boolean closing;

  Link(Replica replica, String token, ManagedChannel channel, String cache) {
    this.replica = replica;
    this.token = token;
    this.channel = channel;
    header = BatchRequest.newBuilder().setCache(cache).build().toByteString();
  }

  void greet(Listener listener) {
    multiplex = start("Multiplex", CallOptions.DEFAULT, "", listener);
    multiplex.request(Integer.MAX_VALUE);
    multiplex.sendMessage(PING);
  }

  /** On any thread. */
  ClientCall<byte[], byte[]> start(
      String method, CallOptions options, String trace, Listener listener) {
    var headers = new Metadata();
    if (!token.isEmpty()) {
      headers.put(Wire.header("authorization"), "Bearer " + token);
    }
    if (!trace.isEmpty()) {
      headers.put(Wire.header("traceparent"), trace);
    }
    var rpc = newCall(method, options);
    rpc.start(
        new ClientCall.Listener<>() {
          @Override
          public void onMessage(byte[] response) {
            listener.onResponse(response);
          }

          @Override
          public void onClose(Status status, Metadata trailers) {
            listener.onEnd(status, trailers);
          }
        },
        headers);
    return rpc;
  }

  /** In the thread's own context, it would end with the inbound call that the thread serves. */
  private ClientCall<byte[], byte[]> newCall(String method, CallOptions options) {
    Context own = Context.ROOT.attach();
    try {
      return channel.newCall(
          Wire.method(method, MethodDescriptor.MethodType.BIDI_STREAMING), options);
    } finally {
      Context.ROOT.detach(own);
    }
  }

  /** Gives {@code done} a response or an error, perhaps inline, on any thread. */
  void sendAlone(Call<?> call, BiConsumer<byte[], CisternException> done) {
    long left = call.deadline - System.nanoTime();
    var options = CallOptions.DEFAULT.withDeadlineAfter(left, TimeUnit.NANOSECONDS);
    var listener =
        new Listener() {
          private byte[] response;

          @Override
          public void onResponse(byte[] message) {
            response = message;
          }

          @Override
          public void onEnd(Status status, Metadata trailers) {
            done.accept(response, status.isOk() ? null : errorOf(status, trailers, call.writes));
          }
        };
    var rpc = start(Objects.toString(call.method, "Batch"), options, call.trace, listener);
    rpc.request(1);
    rpc.sendMessage(header.concat(call.request).toByteArray());
    rpc.halfClose();
    call.cancelRpc = () -> rpc.cancel("the caller has left", null);
  }

  /** A message has one timeout, so only calls with nearly the same deadline share it. */
  void sendGathered(ArrayDeque<Call<?>> calls, long now) {
    while (!calls.isEmpty()) {
      Call<?> first = calls.peek();
      List<ByteString> pieces = new ArrayList<>(List.of(header));
      long left = first.deadline - now;
      long slack = left / 64;
      long size = 0;
      for (Call<?> call = first; call != null; call = calls.peek()) {
        size += call.request.size();
        boolean fits = size <= gatheredBytes && pieces.size() <= gatheredCalls;
        boolean alike =
            call.trace.equals(first.trace) && Math.abs(call.deadline - first.deadline) <= slack;
        if (call != first && !(fits && alike)) {
          break;
        }
        pieces.add(calls.remove().request);
        unanswered.put(nextIndex++, call);
        left = Math.min(left, call.deadline - now);
      }
      // A little less, so that Cistern's answer, which names the cause, comes in time.
      var timeout = Wire.toWire(Duration.ofNanos(left - Math.min(left / 16, 50_000_000)));
      pieces.add(
          MultiplexRequest.newBuilder()
              .setTimeout(timeout)
              .setTraceparent(first.trace)
              .build()
              .toByteString());
      multiplex.sendMessage(ByteString.copyFrom(pieces).toByteArray());
    }
  }

  /** On any thread. */
  CisternException errorOf(Status status, Metadata trailers, boolean writes) {
    return isSilent()
        ? Errors.unanswered(
            "CISTERN_UNREACHABLE", "Cistern at " + replica + " does not answer", writes)
        : Errors.ofRpc(status, trailers, replica, writes);
  }

  void note(MultiplexResponse response) {
    silentTicks = -1;
    if (response.hasLimits()) {
      maxMessageSize = response.getLimits().getMaxMessageSize();
      gatheredBytes = Math.min(256 << 10, maxMessageSize / 2);
      gatheredCalls =
          Math.min(
              Math.min(1024, maxMessageSize / 32), response.getLimits().getMaxBatchOperations());
    }
  }

  /** Ticks are counted, not seconds, so that a pause of this process blames nobody. */
  void tick() {
    if (!ended
        && (silentTicks >= 0 || used || users + streams > 0 || !unanswered.isEmpty() || closing)) {
      silentTicks++;
      if (silentTicks == 0 && !closing) {
        multiplex.sendMessage(PING);
      }
    }
    used = false;
  }

  boolean isSilent() {
    return silentTicks >= PATIENCE_TICKS;
  }

  void endIfIdle() {
    if (users == 0 && unanswered.isEmpty() && !closing) {
      closing = true;
      multiplex.halfClose();
    }
  }

  /** Ends every call on it. */
  void close() {
    closed = true;
    channel.shutdownNow();
  }
}
