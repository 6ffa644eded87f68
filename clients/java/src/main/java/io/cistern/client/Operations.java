package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.DeleteManyRequest;
import io.cistern.v1.DeleteManyResponse;
import io.cistern.v1.DeleteRequest;
import io.cistern.v1.ExecuteRequest;
import io.cistern.v1.ExecuteResponse;
import io.cistern.v1.ExistsRequest;
import io.cistern.v1.ExpireRequest;
import io.cistern.v1.GetAndDeleteRequest;
import io.cistern.v1.GetAndExpireRequest;
import io.cistern.v1.GetManyRequest;
import io.cistern.v1.GetManyResponse;
import io.cistern.v1.GetRequest;
import io.cistern.v1.GetTtlRequest;
import io.cistern.v1.GetTtlResponse;
import io.cistern.v1.HashDeleteRequest;
import io.cistern.v1.HashGetRequest;
import io.cistern.v1.HashGetResponse;
import io.cistern.v1.HashIncrementRequest;
import io.cistern.v1.HashSetRequest;
import io.cistern.v1.IncrementRequest;
import io.cistern.v1.Operation;
import io.cistern.v1.Result;
import io.cistern.v1.RunScriptRequest;
import io.cistern.v1.SortedSetAddRequest;
import io.cistern.v1.SortedSetIncrementRequest;
import io.cistern.v1.SortedSetRangeResponse;
import io.cistern.v1.SortedSetRankRequest;
import io.cistern.v1.SortedSetRankResponse;
import io.cistern.v1.SortedSetRemoveRequest;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The calls that an {@link AsyncClient} and a {@link Batch} both have. */
public abstract class Operations<K, V> {
  final View<K, V> view;

  Operations(View<K, V> view) {
    this.view = view;
  }

  abstract <T> CompletableFuture<T> run(Call<T> call);

  /** The key as Redis has it, for {@link #execute} and a borrowed connection. */
  public byte[] key(K key) {
    return view.key(key).toByteArray();
  }

  /** Null for a miss. */
  public CompletableFuture<V> get(K key) {
    var request = GetRequest.newBuilder().setKey(view.key(key));
    return read(
        operation().setGet(request),
        request.getKey(),
        r -> view.value(r.getGet().getFound(), r.getGet().getValue()));
  }

  /** From Redis, and never from the near cache. */
  public CompletableFuture<V> getFresh(K key) {
    var request = GetRequest.newBuilder().setKey(view.key(key)).setBypassNearCache(true);
    return read(
        operation().setGet(request),
        request.getKey(),
        r -> view.value(r.getGet().getFound(), r.getGet().getValue()));
  }

  /** The cache's default TTL applies. */
  public CompletableFuture<Boolean> set(K key, V value) {
    return set(key, value, new SetOptions());
  }

  public CompletableFuture<Boolean> set(K key, V value, Duration ttl) {
    return set(key, value, new SetOptions().ttl(ttl));
  }

  /** False only if the condition did not hold. */
  public CompletableFuture<Boolean> set(K key, V value, SetOptions options) {
    var request = options.request.clone().setKey(view.key(key)).setValue(view.value(value));
    return write(operation().setSet(request), request.getKey(), r -> r.getSet().getStored());
  }

  public CompletableFuture<Boolean> delete(K key) {
    var request = DeleteRequest.newBuilder().setKey(view.key(key));
    return write(operation().setDelete(request), request.getKey(), r -> r.getDelete().getDeleted());
  }

  public CompletableFuture<Boolean> deleteIfEqual(K key, V value) {
    var request = DeleteRequest.newBuilder().setKey(view.key(key)).setIfEqual(view.value(value));
    return write(operation().setDelete(request), request.getKey(), r -> r.getDelete().getDeleted());
  }

  /** A value or null for each key, in order. Not in a batch. */
  public CompletableFuture<List<V>> getMany(List<K> keys) {
    var request = GetManyRequest.newBuilder().addAllKeys(view.keys(keys)).build();
    return run(
        Call.alone(
            "GetMany",
            request,
            request.getKeysList(),
            false,
            GetManyResponse.parser(),
            r ->
                r.getResultsList().stream()
                    .map(got -> view.value(got.getFound(), got.getValue()))
                    .toList()));
  }

  /** Not in a batch. */
  public CompletableFuture<Long> deleteMany(Collection<K> keys) {
    var request = DeleteManyRequest.newBuilder().addAllKeys(view.keys(keys)).build();
    return run(
        Call.alone(
            "DeleteMany",
            request,
            request.getKeysList(),
            true,
            DeleteManyResponse.parser(),
            r -> r.getDeletedCount()));
  }

  public CompletableFuture<V> getAndDelete(K key) {
    var request = GetAndDeleteRequest.newBuilder().setKey(view.key(key));
    return write(
        operation().setGetAndDelete(request),
        request.getKey(),
        r -> view.value(r.getGetAndDelete().getFound(), r.getGetAndDelete().getValue()));
  }

  public CompletableFuture<V> getAndExpire(K key, Duration ttl) {
    var request = GetAndExpireRequest.newBuilder().setKey(view.key(key)).setTtl(Wire.toWire(ttl));
    return write(
        operation().setGetAndExpire(request),
        request.getKey(),
        r -> view.value(r.getGetAndExpire().getFound(), r.getGetAndExpire().getValue()));
  }

  public CompletableFuture<Boolean> exists(K key) {
    var request = ExistsRequest.newBuilder().setKey(view.key(key));
    return read(operation().setExists(request), request.getKey(), r -> r.getExists().getExists());
  }

  /** Whether the key exists. */
  public CompletableFuture<Boolean> expire(K key, Duration ttl) {
    var request = ExpireRequest.newBuilder().setKey(view.key(key)).setTtl(Wire.toWire(ttl));
    return write(operation().setExpire(request), request.getKey(), r -> r.getExpire().getFound());
  }

  /** Whether the key exists. */
  public CompletableFuture<Boolean> persist(K key) {
    var request = ExpireRequest.newBuilder().setKey(view.key(key)).setPersist(true);
    return write(operation().setExpire(request), request.getKey(), r -> r.getExpire().getFound());
  }

  /** Null if the key is absent, and {@link Client#NEVER} if it does not expire. */
  public CompletableFuture<Duration> getTtl(K key) {
    var request = GetTtlRequest.newBuilder().setKey(view.key(key));
    return read(operation().setGetTtl(request), request.getKey(), r -> ttlOf(r.getGetTtl()));
  }

  public CompletableFuture<Long> increment(K key, long delta) {
    var request = IncrementRequest.newBuilder().setKey(view.key(key)).setDelta(delta);
    return write(
        operation().setIncrement(request), request.getKey(), r -> r.getIncrement().getValue());
  }

  /** The TTL applies if this creates the key. */
  public CompletableFuture<Long> increment(K key, long delta, Duration ttl) {
    var request =
        IncrementRequest.newBuilder()
            .setKey(view.key(key))
            .setDelta(delta)
            .setTtl(Wire.toWire(ttl));
    return write(
        operation().setIncrement(request), request.getKey(), r -> r.getIncrement().getValue());
  }

  /** Null if the key is absent. */
  public CompletableFuture<Long> incrementIfPresent(K key, long delta) {
    var request =
        IncrementRequest.newBuilder().setKey(view.key(key)).setDelta(delta).setIfPresent(true);
    return write(
        operation().setIncrement(request),
        request.getKey(),
        r -> r.getIncrement().getFound() ? r.getIncrement().getValue() : null);
  }

  /** Every field. */
  public CompletableFuture<Map<K, V>> hashGet(K key) {
    return hashGet(key, List.of());
  }

  /** Those of the fields that exist, or all if none is named. */
  public CompletableFuture<Map<K, V>> hashGet(K key, Collection<K> fields) {
    var request =
        HashGetRequest.newBuilder().setKey(view.key(key)).addAllFields(view.names(fields));
    return read(operation().setHashGet(request), request.getKey(), r -> entriesOf(r.getHashGet()));
  }

  /** Also makes the key expire this long from now. */
  public CompletableFuture<Map<K, V>> hashGetAndExpire(K key, Collection<K> fields, Duration ttl) {
    var request =
        HashGetRequest.newBuilder()
            .setKey(view.key(key))
            .addAllFields(view.names(fields))
            .setTtl(Wire.toWire(ttl));
    return write(operation().setHashGet(request), request.getKey(), r -> entriesOf(r.getHashGet()));
  }

  /** The number of new fields. */
  public CompletableFuture<Long> hashSet(K key, Map<K, V> entries, Expiry expiry) {
    var request =
        HashSetRequest.newBuilder()
            .setKey(view.key(key))
            .setPersist(expiry.persist)
            .setRefreshTtl(expiry.refreshTtl);
    entries.forEach(
        (field, value) ->
            request.addEntriesBuilder().setField(view.name(field)).setValue(view.value(value)));
    if (expiry.ttl != null) {
      request.setTtl(Wire.toWire(expiry.ttl));
    }
    return write(
        operation().setHashSet(request), request.getKey(), r -> r.getHashSet().getAddedCount());
  }

  public CompletableFuture<Long> hashDelete(K key, Collection<K> fields) {
    var request =
        HashDeleteRequest.newBuilder().setKey(view.key(key)).addAllFields(view.names(fields));
    return write(
        operation().setHashDelete(request),
        request.getKey(),
        r -> r.getHashDelete().getDeletedCount());
  }

  public CompletableFuture<Long> hashIncrement(K key, K field, long delta, Expiry expiry) {
    var request =
        HashIncrementRequest.newBuilder()
            .setKey(view.key(key))
            .setField(view.name(field))
            .setDelta(delta)
            .setPersist(expiry.persist)
            .setRefreshTtl(expiry.refreshTtl);
    if (expiry.ttl != null) {
      request.setTtl(Wire.toWire(expiry.ttl));
    }
    return write(
        operation().setHashIncrement(request),
        request.getKey(),
        r -> r.getHashIncrement().getValue());
  }

  /** The number of new members. */
  public CompletableFuture<Long> sortedSetAdd(
      K key, Map<K, Double> scores, ScoreRule rule, Expiry expiry) {
    var request =
        SortedSetAddRequest.newBuilder()
            .setKey(view.key(key))
            .setIfGreater(rule == ScoreRule.IF_GREATER)
            .setIfLess(rule == ScoreRule.IF_LESS)
            .setPersist(expiry.persist)
            .setRefreshTtl(expiry.refreshTtl);
    scores.forEach(
        (member, score) ->
            request.addMembersBuilder().setMember(view.name(member)).setScore(score));
    if (expiry.ttl != null) {
      request.setTtl(Wire.toWire(expiry.ttl));
    }
    return write(
        operation().setSortedSetAdd(request),
        request.getKey(),
        r -> r.getSortedSetAdd().getAddedCount());
  }

  public CompletableFuture<Double> sortedSetIncrement(
      K key, K member, double delta, Expiry expiry) {
    var request =
        SortedSetIncrementRequest.newBuilder()
            .setKey(view.key(key))
            .setMember(view.name(member))
            .setDelta(delta)
            .setPersist(expiry.persist)
            .setRefreshTtl(expiry.refreshTtl);
    if (expiry.ttl != null) {
      request.setTtl(Wire.toWire(expiry.ttl));
    }
    return write(
        operation().setSortedSetIncrement(request),
        request.getKey(),
        r -> r.getSortedSetIncrement().getScore());
  }

  public CompletableFuture<Long> sortedSetRemove(K key, Collection<K> members) {
    var request =
        SortedSetRemoveRequest.newBuilder()
            .setKey(view.key(key))
            .addAllMembers(view.names(members));
    return write(
        operation().setSortedSetRemove(request),
        request.getKey(),
        r -> r.getSortedSetRemove().getRemovedCount());
  }

  public CompletableFuture<List<ScoredMember<K>>> sortedSetRange(K key, Range range) {
    var request = range.request.clone().setKey(view.key(key));
    return read(
        operation().setSortedSetRange(request),
        request.getKey(),
        r -> membersOf(r.getSortedSetRange()));
  }

  /** Null if the member is absent. */
  public CompletableFuture<Rank> sortedSetRank(K key, K member, boolean reverse) {
    var request =
        SortedSetRankRequest.newBuilder()
            .setKey(view.key(key))
            .setMember(view.name(member))
            .setReverse(reverse);
    return read(
        operation().setSortedSetRank(request), request.getKey(), r -> rankOf(r.getSortedSetRank()));
  }

  /** Its arguments and reply are as those of {@link #execute}. */
  public CompletableFuture<Object> runScript(String name, List<K> keys, Object... args) {
    var request =
        RunScriptRequest.newBuilder()
            .setName(name)
            .addAllKeys(view.keys(keys))
            .addAllArgs(Wire.words(args));
    return run(
        Call.of(
            operation().setRunScript(request),
            request.getKeysList(),
            true,
            r -> Wire.toNative(r.getRunScript().getReply())));
  }

  public CompletableFuture<Void> publish(K channel, V payload) {
    var request =
        ExecuteRequest.newBuilder()
            .addAllArgs(Wire.words("PUBLISH"))
            .addArgs(view.key(channel))
            .addArgs(view.value(payload));
    return write(operation().setExecute(request), view.key(channel), r -> null);
  }

  /**
   * Any Redis command. It adds no prefix: see {@link #key}. A block time adds to the timeout.
   * Arguments are text, byte[] or numbers. The reply is null, a Long, a byte[], a String for a
   * status such as OK, or a List, in which a CisternException may be a value.
   */
  public CompletableFuture<Object> execute(Object... args) {
    List<ByteString> words = Wire.words(args);
    var request = ExecuteRequest.newBuilder().addAllArgs(words).build();
    Duration wait = Commands.blockingTime(words);
    if (wait.isZero()) {
      return run(
          Call.of(
              operation().setExecute(request),
              Commands.keys(words),
              true,
              r -> Wire.toNative(r.getExecute().getReply())));
    }
    Call<Object> call =
        Call.alone(
            "Execute",
            request,
            List.of(),
            true,
            ExecuteResponse.parser(),
            r -> Wire.toNative(r.getReply()));
    call.extraTime = wait;
    return run(call);
  }

  private static Operation.Builder operation() {
    return Operation.newBuilder();
  }

  private <T> CompletableFuture<T> read(
      Operation.Builder operation, ByteString key, Function<Result, T> decode) {
    return run(Call.of(operation, List.of(key), false, decode));
  }

  private <T> CompletableFuture<T> write(
      Operation.Builder operation, ByteString key, Function<Result, T> decode) {
    return run(Call.of(operation, List.of(key), true, decode));
  }

  private static Duration ttlOf(GetTtlResponse got) {
    return got.hasTtl() ? Wire.fromWire(got.getTtl()) : got.getFound() ? Client.NEVER : null;
  }

  private static Rank rankOf(SortedSetRankResponse got) {
    return got.getFound() ? new Rank(got.getRank(), got.getScore()) : null;
  }

  private Map<K, V> entriesOf(HashGetResponse got) {
    // Text already compares by its content, and a plain map can be serialized.
    Map<K, V> entries =
        view.keys() == Codec.UTF8 ? new LinkedHashMap<>() : new EncodedKeyMap<>(view.keys());
    got.getEntriesList()
        .forEach(
            each -> entries.put(view.name(each.getField()), view.value(true, each.getValue())));
    return entries;
  }

  private List<ScoredMember<K>> membersOf(SortedSetRangeResponse got) {
    return got.getMembersList().stream()
        .map(each -> new ScoredMember<>(view.name(each.getMember()), each.getScore()))
        .toList();
  }
}
