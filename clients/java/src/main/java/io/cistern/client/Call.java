package io.cistern.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import io.cistern.v1.BatchRequest;
import io.cistern.v1.Operation;
import io.cistern.v1.Result;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One call on its way to Cistern. Once submitted, it belongs to the loop. Times are nanoTime's. */
final class Call<T> {
  /** In place of a method: the call only waits for a link, which is its answer. Release that. */
  static final String LEASE = "lease";

  /** If null, the request is a batch of one operation, and the answer is its Result. */
  final String method;

  /** Without the cache's name. */
  final ByteString request;

  /** Each once. */
  final List<ByteString> keys;

  final boolean writes;
  final Function<Object, T> decode;

  /** The loop completes it, so what depends on it must only hand work on. */
  final CompletableFuture<Object> answer = new CompletableFuture<>();

  long deadline;
  String trace = "";

  /** That it waits on purpose. Closing the client does not wait for such a call. */
  Duration extraTime = Duration.ZERO;

  /** So no later call can expect to follow it. */
  boolean blocksCaller;

  /** Its place among the client's calls. */
  long number;

  int tries;
  boolean pausing;
  CisternException lastError;

  /** Set while it is in flight. */
  Link link;

  Runnable cancelRpc;
  boolean finished;

  Call(
      String method,
      ByteString request,
      Collection<ByteString> keys,
      boolean writes,
      Function<Object, T> decode) {
    this.method = method;
    this.request = request;
    this.keys = List.copyOf(keys.size() < 2 ? keys : new HashSet<>(keys));
    this.writes = writes;
    this.decode = decode;
  }

  static <T> Call<T> of(
      Operation.Builder operation,
      List<ByteString> keys,
      boolean writes,
      Function<Result, T> decode) {
    ByteString request = BatchRequest.newBuilder().addOperations(operation).build().toByteString();
    return new Call<>(null, request, keys, writes, answer -> decode.apply((Result) answer));
  }

  static <R, T> Call<T> alone(
      String method,
      MessageLite request,
      List<ByteString> keys,
      boolean writes,
      Parser<R> parser,
      Function<R, T> decode) {
    return new Call<>(
        method, request.toByteString(), keys, writes, raw -> decode.apply(Wire.parse(parser, raw)));
  }
}
