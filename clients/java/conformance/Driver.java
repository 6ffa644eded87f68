import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import io.cistern.client.AsyncClient;
import io.cistern.client.Cistern;
import io.cistern.client.CisternException;
import io.cistern.client.Client;
import io.cistern.client.Codec;
import io.cistern.client.Connection;
import io.cistern.client.Expiry;
import io.cistern.client.LoadOptions;
import io.cistern.client.Range;
import io.cistern.client.Rank;
import io.cistern.client.ScoreRule;
import io.cistern.client.ScoredMember;
import io.cistern.client.SetOptions;
import io.cistern.client.Subscription;
import io.cistern.client.Tls;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** The conformance suite's program for Java. Ordered calls use the client with futures. */
public final class Driver {
  private static final Codec<String> LATIN1 =
      Codec.of(
          text -> text == null ? null : text.getBytes(StandardCharsets.ISO_8859_1),
          bytes -> new String(bytes, StandardCharsets.ISO_8859_1));
  private static final Codec<String> NULLABLE =
      Codec.of(
          text -> LATIN1.encode(String.valueOf(text)),
          bytes -> LATIN1.decode(bytes).equals("null") ? null : LATIN1.decode(bytes));
  private static final Gson GSON =
      new GsonBuilder()
          .serializeNulls()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();
  private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);
  private static final BlockingQueue<Request> SUPPLIES = new LinkedBlockingQueue<>();

  private static volatile Client<String, String> client;
  private static volatile Subscription<String, String> subscription;

  private Driver() {}

  private static final class LoaderError extends Exception {
    private static final long serialVersionUID = 1;

    LoaderError() {
      super("secret");
    }
  }

  private static final class Request {
    int id, count;
    long offset, limit, maxPendingCalls, maxPendingBytes;
    double delta;
    Double ttl, timeout, loadTimeout, claimTtl, refreshBefore, minScore, maxScore;
    String call, address, cache, prefix, token, tokenFile, caFile, certFile, keyFile, serverName;
    String traceparent, key, value, ifEqual, field, member, name, match, channel, payload;
    boolean ordered, keepTtl, persist, refreshTtl, ifAbsent, ifPresent, ifGreater, ifLess, reverse;
    boolean fail, nullable, failIfUnreachable;
    List<String> keys, args, fields, members, channels, patterns;
    List<List<String>> commands;
    Map<String, String> entries;
    Map<String, Double> scores;
  }

  private static Duration span(Double seconds) {
    return seconds == null ? null : Duration.ofNanos((long) (seconds * 1e9));
  }

  private static Path path(String name) {
    return name == null ? null : Path.of(name);
  }

  private static <T> void given(T value, Consumer<T> use) {
    if (value != null && !value.equals(false) && !value.equals(0L)) {
      use.accept(value);
    }
  }

  private static Object[] words(List<String> args) {
    return args.stream().map(LATIN1::encode).toArray();
  }

  private static Object toJson(Object value) {
    if (value instanceof byte[] bytes) {
      return LATIN1.decode(bytes);
    } else if (value instanceof List<?> items) {
      return items.stream().map(Driver::toJson).toList();
    } else if (value instanceof ScoredMember<?> each) {
      return List.of(each.member(), each.score());
    } else if (value instanceof Rank rank) {
      return List.of(rank.rank(), rank.score());
    } else if (value instanceof Subscription.Event<?, ?> event) {
      return event.gap() ? "gap" : List.of(event.channel(), event.payload());
    } else if (value instanceof Duration ttl) {
      return ttl.equals(Client.NEVER) ? "never" : ttl.toSeconds();
    }
    return value instanceof CompletableFuture<?> done ? done.join() : value;
  }

  private static void open(Request r) {
    Cistern builder =
        Cistern.at(r.address)
            .tokenFile(path(r.tokenFile))
            .traceparent(() -> r.traceparent)
            .onError(error -> {});
    given(r.cache, builder::cache);
    given(r.prefix, builder::prefix);
    given(r.token, builder::token);
    given(span(r.timeout), builder::timeout);
    given(span(r.loadTimeout), builder::loadTimeout);
    given(span(r.claimTtl), builder::claimTtl);
    given(r.maxPendingCalls, most -> builder.maxPendingCalls(most.intValue()));
    given(r.maxPendingBytes, builder::maxPendingBytes);
    given(
        path(r.caFile),
        ca -> builder.tls(new Tls(ca, path(r.certFile), path(r.keyFile), r.serverName)));
    client = builder.build().withKeys(LATIN1).withValues(LATIN1);
  }

  private static SetOptions setOptions(Request r) {
    var options = new SetOptions();
    given(span(r.ttl), options::ttl);
    given(LATIN1.encode(r.ifEqual), options::ifEqual);
    given(r.keepTtl, yes -> options.keepTtl());
    given(r.persist, yes -> options.persist());
    given(r.ifAbsent, yes -> options.ifAbsent());
    given(r.ifPresent, yes -> options.ifPresent());
    return options;
  }

  private static String load() throws LoaderError, InterruptedException {
    OUT.println("{\"loading\": true}");
    Request supply = SUPPLIES.take();
    if (supply.fail) {
      throw new LoaderError();
    }
    return supply.value;
  }

  private static void churn(Client<String, String> c, int count) {
    ExecutorService threads = Executors.newFixedThreadPool(64);
    IntFunction<Runnable> caller =
        first ->
            () -> {
              for (int n = first; n < count; n += 64) {
                if (n % 10 == 0) {
                  c.set(String.valueOf(n % 9973), "v");
                } else {
                  c.get(String.valueOf(n));
                }
              }
            };
    IntStream.range(0, 64)
        .mapToObj(first -> CompletableFuture.runAsync(caller.apply(first), threads))
        .toList()
        .forEach(CompletableFuture::join);
    threads.shutdown();
  }

  private static Object run(Request r) throws Exception {
    if (r.call.equals("open")) {
      open(r);
      return null;
    }
    Client<String, String> c = client.withTimeout(span(r.timeout));
    Duration ttl = span(r.ttl);
    var expiry = new Expiry().ttl(ttl);
    given(r.persist, yes -> expiry.persist());
    given(r.refreshTtl, yes -> expiry.refreshTtl());
    List<Object> all = new ArrayList<>();
    switch (r.call) {
      case "close" -> c.close();
      case "publish" -> c.publish(r.channel, r.payload);
      case "scan" -> c.scan(r.match, all::add);
      case "subscribe" -> subscription = c.subscribe(r.channels, r.patterns);
      case "supply" -> SUPPLIES.add(r);
      case "churn" -> churn(c, r.count);
      case "borrow" -> {
        try (Connection connection = c.borrow(null)) {
          r.commands.forEach(command -> all.add(connection.execute(words(command))));
        }
      }
      case "sorted_set_range" -> {
        var range = new Range().offset(r.offset).limit(r.limit);
        given(r.minScore, range::minScore);
        given(r.maxScore, range::maxScore);
        return c.sortedSetRange(r.key, r.reverse ? range.reverse() : range);
      }
      case "get_or_load" -> {
        var options = new LoadOptions().ttl(ttl).refreshBefore(span(r.refreshBefore));
        given(r.failIfUnreachable, yes -> options.failIfUnreachable());
        return c.withValues(r.nullable ? NULLABLE : LATIN1).getOrLoad(r.key, options, Driver::load);
      }
      default -> {
        return runSimple(r, c, ttl, expiry);
      }
    }
    return all;
  }

  private static Object runSimple(
      Request r, Client<String, String> c, Duration ttl, Expiry expiry) {
    ScoreRule rule =
        r.ifGreater ? ScoreRule.IF_GREATER : r.ifLess ? ScoreRule.IF_LESS : ScoreRule.ALWAYS;
    return switch (r.call) {
      case "get" -> c.get(r.key);
      case "get_many" -> c.getMany(r.keys);
      case "set" -> c.set(r.key, r.value, setOptions(r));
      case "delete" -> r.ifEqual == null ? c.delete(r.key) : c.deleteIfEqual(r.key, r.ifEqual);
      case "delete_many" -> c.deleteMany(r.keys);
      case "get_and_delete" -> c.getAndDelete(r.key);
      case "get_and_expire" -> c.getAndExpire(r.key, ttl);
      case "exists" -> c.exists(r.key);
      case "expire" -> c.expire(r.key, ttl);
      case "persist" -> c.persist(r.key);
      case "get_ttl" -> c.getTtl(r.key);
      case "increment" ->
          ttl == null
              ? c.increment(r.key, (long) r.delta)
              : c.increment(r.key, (long) r.delta, ttl);
      case "increment_if_present" -> c.incrementIfPresent(r.key, (long) r.delta);
      case "hash_get" ->
          ttl == null ? c.hashGet(r.key, r.fields) : c.hashGetAndExpire(r.key, r.fields, ttl);
      case "hash_set" -> c.hashSet(r.key, r.entries, expiry);
      case "hash_delete" -> c.hashDelete(r.key, r.fields);
      case "hash_increment" -> c.hashIncrement(r.key, r.field, (long) r.delta, expiry);
      case "sorted_set_add" -> c.sortedSetAdd(r.key, r.scores, rule, expiry);
      case "sorted_set_increment" -> c.sortedSetIncrement(r.key, r.member, r.delta, expiry);
      case "sorted_set_remove" -> c.sortedSetRemove(r.key, r.members);
      case "sorted_set_rank" -> c.sortedSetRank(r.key, r.member, r.reverse);
      case "run_script" -> c.runScript(r.name, r.keys, words(r.args));
      case "execute" -> c.execute(words(r.args));
      case "atomic" ->
          c.atomic(batch -> r.keys.stream().map(key -> batch.increment(key, 1)).toList());
      case "delete_matching" -> c.deleteMatching(r.match);
      case "next_event" -> subscription.next();
      default -> throw new IllegalArgumentException(r.call);
    };
  }

  private static CompletableFuture<?> start(Request r, AsyncClient<String, String> c) {
    return switch (r.call) {
      case "get" -> c.get(r.key);
      case "get_many" -> c.getMany(r.keys);
      case "set" -> c.set(r.key, r.value, setOptions(r));
      case "delete_many" -> c.deleteMany(r.keys);
      case "execute" -> c.execute(words(r.args));
      default -> throw new IllegalArgumentException(r.call);
    };
  }

  private static void answer(int id, Object result, Throwable thrown) {
    Map<String, Object> line = new HashMap<>(Map.of("id", id));
    if (thrown instanceof CisternException error) {
      line.put(
          "error",
          Map.of(
              "reason",
              error.reason(),
              "message",
              error.getMessage(),
              "redis_error",
              error.redisError(),
              "may_have_applied",
              error.mayHaveApplied()));
    } else if (thrown == null || thrown instanceof LoaderError) {
      line.put("result", thrown == null ? toJson(result) : "thrown");
    } else {
      thrown.printStackTrace();
      System.exit(1);
    }
    OUT.println(GSON.toJson(line));
  }

  public static void main(String[] arguments) throws IOException {
    ExecutorService threads = Executors.newCachedThreadPool();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Request r = GSON.fromJson(line, Request.class);
      if (r.ordered) {
        start(r, client.async()).whenComplete((result, error) -> answer(r.id, result, error));
        continue;
      }
      threads.execute(
          () -> {
            try {
              answer(r.id, run(r), null);
            } catch (Exception error) {
              answer(r.id, null, error);
            }
          });
    }
    threads.shutdown();
  }
}
