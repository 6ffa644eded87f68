package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.DeleteMatchingRequest;
import io.cistern.v1.DeleteMatchingResponse;
import io.cistern.v1.ScanRequest;
import io.cistern.v1.ScanResponse;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A client whose calls block. It is thread-safe. Make one for the process with {@link Cistern}:
 * concurrent calls then share messages. Every failure is a {@link CisternException}.
 */
public final class Client<K, V> implements AutoCloseable {
  /** The TTL of a key that does not expire. */
  public static final Duration NEVER = ChronoUnit.FOREVER.getDuration();

  private final View<K, V> view;
  private final Operations<K, V> blocking;

  /** Loads a value, or null for "no such thing". */
  @FunctionalInterface
  public interface Loader<V, E extends Exception> {
    V load() throws E;
  }

  Client(View<K, V> view) {
    this.view = view;
    blocking =
        new Operations<>(view) {
          @Override
          <T> CompletableFuture<T> run(Call<T> call) {
            return CompletableFuture.completedFuture(view.session().await(call, view.timeout()));
          }
        };
  }

  /** The same client, with futures. */
  public AsyncClient<K, V> async() {
    return new AsyncClient<>(view);
  }

  /** The same client, whose calls and scans each have this long. */
  public Client<K, V> withTimeout(Duration timeout) {
    return new Client<>(new View<>(view.session(), view.keys(), view.values(), timeout));
  }

  /** The same client, with other values. */
  public <W> Client<K, W> withValues(Codec<W> codec) {
    return new Client<>(new View<>(view.session(), view.keys(), codec, view.timeout()));
  }

  /** The same client, with other keys, fields, members and channels. */
  public <L> Client<L, V> withKeys(Codec<L> codec) {
    return new Client<>(new View<>(view.session(), codec, view.values(), view.timeout()));
  }

  /**
   * The cached value, or else the loader's. One caller in all processes runs its loader, on its own
   * thread, and gets its exception unchanged. Those who wait for that caller get LOAD_FAILED.
   */
  public <E extends Exception> V getOrLoad(K key, LoadOptions options, Loader<V, E> loader)
      throws E {
    var thread = new CallerThread(view.session().threads.workers);
    Callable<CompletionStage<V>> inline = () -> CompletableFuture.completedFuture(loader.load());
    return thread.<V, E>await(new Load<>(view, view.key(key), options, inline, thread).start());
  }

  /** Runs the operations that {@code fill} adds as one transaction, and throws the first error. */
  public <T> T atomic(Function<Batch<K, V>, T> fill) {
    var batch = new Batch<>(view);
    T outcomes = fill.apply(batch);
    view.session().await(batch.seal(), view.timeout());
    return outcomes;
  }

  /** Visits the keys that match a Redis glob pattern, until that gives false. A key may repeat. */
  public void scan(K match, Predicate<K> visit) {
    RpcStream.readAll(
        view,
        "Scan",
        ScanRequest.newBuilder().setMatch(view.pattern(match)).build(),
        false,
        page ->
            Wire.parse(ScanResponse.parser(), page).getKeysList().stream()
                .map(view::withoutPrefix)
                .allMatch(visit));
  }

  /** Deletes the keys that match, and stops their loads. Gives their number. */
  public long deleteMatching(K match) {
    if (view.name(match).isEmpty()) {
      throw Errors.invalid("match must not be empty; for every key, give *");
    }
    try {
      var request = DeleteMatchingRequest.newBuilder().setMatch(view.pattern(match)).build();
      byte[] last = RpcStream.readAll(view, "DeleteMatching", request, true, progress -> true);
      return Wire.parse(DeleteMatchingResponse.parser(), last).getDeletedCount();
    } finally {
      view.session().flights.clear();
    }
  }

  /** Returns once the subscription is in force. */
  public Subscription<K, V> subscribe(Collection<K> channels, Collection<K> patterns) {
    return new Subscription<>(view, channels, patterns);
  }

  /** In a cluster it goes to the key's primary or, if that is null, to the first command's. */
  public Connection borrow(K routingKey) {
    return new Connection(view, routingKey == null ? ByteString.EMPTY : view.key(routingKey));
  }

  /**
   * Closes every view. It waits for the calls that were made, and ends blocking ones and streams.
   */
  @Override
  public void close() {
    view.session().dispatcher.close();
  }

  /** The key as Redis has it, for {@link #execute} and a borrowed connection. */
  public byte[] key(K key) {
    return view.key(key).toByteArray();
  }

  /** Null for a miss. */
  public V get(K key) {
    return blocking.get(key).join();
  }

  /** From Redis, and never from the near cache. */
  public V getFresh(K key) {
    return blocking.getFresh(key).join();
  }

  /** The cache's default TTL applies. */
  public boolean set(K key, V value) {
    return blocking.set(key, value).join();
  }

  public boolean set(K key, V value, Duration ttl) {
    return blocking.set(key, value, ttl).join();
  }

  /** False only if the condition did not hold. */
  public boolean set(K key, V value, SetOptions options) {
    return blocking.set(key, value, options).join();
  }

  public boolean delete(K key) {
    return blocking.delete(key).join();
  }

  public boolean deleteIfEqual(K key, V value) {
    return blocking.deleteIfEqual(key, value).join();
  }

  /** A value or null for each key, in order. Not in a batch. */
  public List<V> getMany(List<K> keys) {
    return blocking.getMany(keys).join();
  }

  /** Not in a batch. */
  public long deleteMany(Collection<K> keys) {
    return blocking.deleteMany(keys).join();
  }

  public V getAndDelete(K key) {
    return blocking.getAndDelete(key).join();
  }

  public V getAndExpire(K key, Duration ttl) {
    return blocking.getAndExpire(key, ttl).join();
  }

  public boolean exists(K key) {
    return blocking.exists(key).join();
  }

  /** Whether the key exists. */
  public boolean expire(K key, Duration ttl) {
    return blocking.expire(key, ttl).join();
  }

  /** Whether the key exists. */
  public boolean persist(K key) {
    return blocking.persist(key).join();
  }

  /** Null if the key is absent, and {@link Client#NEVER} if it does not expire. */
  public Duration getTtl(K key) {
    return blocking.getTtl(key).join();
  }

  public long increment(K key, long delta) {
    return blocking.increment(key, delta).join();
  }

  /** The TTL applies if this creates the key. */
  public long increment(K key, long delta, Duration ttl) {
    return blocking.increment(key, delta, ttl).join();
  }

  /** Null if the key is absent. */
  public Long incrementIfPresent(K key, long delta) {
    return blocking.incrementIfPresent(key, delta).join();
  }

  /** Every field. */
  public Map<K, V> hashGet(K key) {
    return blocking.hashGet(key).join();
  }

  /** Those of the fields that exist, or all if none is named. */
  public Map<K, V> hashGet(K key, Collection<K> fields) {
    return blocking.hashGet(key, fields).join();
  }

  /** Also makes the key expire this long from now. */
  public Map<K, V> hashGetAndExpire(K key, Collection<K> fields, Duration ttl) {
    return blocking.hashGetAndExpire(key, fields, ttl).join();
  }

  /** The number of new fields. */
  public long hashSet(K key, Map<K, V> entries, Expiry expiry) {
    return blocking.hashSet(key, entries, expiry).join();
  }

  public long hashDelete(K key, Collection<K> fields) {
    return blocking.hashDelete(key, fields).join();
  }

  public long hashIncrement(K key, K field, long delta, Expiry expiry) {
    return blocking.hashIncrement(key, field, delta, expiry).join();
  }

  /** The number of new members. */
  public long sortedSetAdd(K key, Map<K, Double> scores, ScoreRule rule, Expiry expiry) {
    return blocking.sortedSetAdd(key, scores, rule, expiry).join();
  }

  public double sortedSetIncrement(K key, K member, double delta, Expiry expiry) {
    return blocking.sortedSetIncrement(key, member, delta, expiry).join();
  }

  public long sortedSetRemove(K key, Collection<K> members) {
    return blocking.sortedSetRemove(key, members).join();
  }

  public List<ScoredMember<K>> sortedSetRange(K key, Range range) {
    return blocking.sortedSetRange(key, range).join();
  }

  /** Null if the member is absent. */
  public Rank sortedSetRank(K key, K member, boolean reverse) {
    return blocking.sortedSetRank(key, member, reverse).join();
  }

  /** Its arguments and reply are as those of {@link #execute}. */
  public Object runScript(String name, List<K> keys, Object... args) {
    return blocking.runScript(name, keys, args).join();
  }

  public void publish(K channel, V payload) {
    blocking.publish(channel, payload).join();
  }

  /**
   * Any Redis command. It adds no prefix: see {@link #key}. A block time adds to the timeout.
   * Arguments are text, byte[] or numbers. The reply is null, a Long, a byte[], a String for a
   * status such as OK, or a List, in which a CisternException may be a value.
   */
  public Object execute(Object... args) {
    return blocking.execute(args).join();
  }
}
