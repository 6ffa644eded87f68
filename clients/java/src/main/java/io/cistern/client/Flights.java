package io.cistern.client;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;

/** The requests for a value that later callers may join. Thread-safe. */
final class Flights {
  /** Callers share a flight only if they want the same from a cache that cannot be reached. */
  record Name(ByteString key, boolean failIfUnreachable) {}

  /** Nobody joins after {@code giveUp}, since the loader may hang. */
  private record Flight(CompletableFuture<byte[]> stored, long giveUp) {}

  private final ConcurrentMap<Name, Flight> byName = new ConcurrentHashMap<>();

  /** Gives the flight to wait for, or {@code own} if the caller must lead. */
  CompletableFuture<byte[]> join(Name name, CompletableFuture<byte[]> own, Duration timeout) {
    long now = System.nanoTime();
    var offered = new Flight(own, now + timeout.toNanos());
    return byName.merge(name, offered, (old, fresh) -> old.giveUp - now > 0 ? old : fresh).stored;
  }

  void remove(Name name, CompletableFuture<byte[]> own) {
    byName.computeIfPresent(name, (same, flight) -> flight.stored == own ? null : flight);
  }

  /** Follows a write, so that whoever knows of the write joins no request from before it. */
  void forget(List<ByteString> keys) {
    if (!byName.isEmpty()) {
      for (ByteString key : keys) {
        byName.remove(new Name(key, false));
        byName.remove(new Name(key, true));
      }
    }
  }

  void clear() {
    byName.clear();
  }
}
