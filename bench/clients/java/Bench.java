import com.google.protobuf.ByteString;
import io.cistern.client.Cistern;
import io.cistern.v1.CacheServiceGrpc;
import io.cistern.v1.GetRequest;
import io.cistern.v1.SetRequest;
import io.grpc.ManagedChannelBuilder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Java's contestants. bench/compare/rows/clients.py has the contract. */
public final class Bench {
  private static final List<String> KEYS =
      IntStream.range(0, 10_000).mapToObj(index -> String.format("key:%012d", index)).toList();
  private static final String VALUE = "x".repeat(100);

  private final int callers;
  private final int writeEvery;
  private final long nanos;
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private Bench(String[] arguments) {
    callers = Integer.parseInt(arguments[2]);
    writeEvery = Integer.parseInt(arguments[3]);
    nanos = (long) (Double.parseDouble(arguments[5]) * 1e9);
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  private LongStream call(int caller, long end, Consumer<String> read, Consumer<String> write) {
    LongStream.Builder times = LongStream.builder();
    long count = 0;
    do {
      long at = System.nanoTime();
      (++count % writeEvery == 0 ? write : read)
          .accept(KEYS.get((int) ((caller * 157 + count * 7919) % KEYS.size())));
      times.add(System.nanoTime() - at);
    } while (System.nanoTime() < end);
    return times.build();
  }

  private void turn(String name, Consumer<String> read, Consumer<String> write) {
    long cpu = cpuNanos();
    long start = System.nanoTime();
    var running =
        IntStream.range(0, callers)
            .mapToObj(
                caller ->
                    CompletableFuture.supplyAsync(
                        () -> call(caller, start + nanos, read, write), threads))
            .toList();
    var all = running.stream().map(CompletableFuture::join).toList();
    double seconds = (System.nanoTime() - start) / 1e9;
    double cpuSeconds = (cpuNanos() - cpu) / 1e9;
    long[] times = all.stream().flatMapToLong(own -> own).sorted().toArray();
    System.out.printf(
        "turn %s %s %s %s %s %s%n",
        name,
        times.length,
        seconds,
        cpuSeconds,
        times[times.length / 2] / 1e9,
        times[(int) (times.length * 0.99)] / 1e9);
  }

  public static void main(String[] arguments) {
    var bench = new Bench(arguments);
    var library = Cistern.at(arguments[0]).build();
    var channel = ManagedChannelBuilder.forTarget(arguments[0]).usePlaintext().build();
    var plain = CacheServiceGrpc.newBlockingStub(channel);
    Supplier<CacheServiceGrpc.CacheServiceBlockingStub> stub =
        () -> plain.withDeadlineAfter(2, TimeUnit.SECONDS);
    var set = SetRequest.newBuilder().setValue(ByteString.copyFromUtf8(VALUE)).build();
    for (int round = 0; round < Integer.parseInt(arguments[4]); round++) {
      bench.turn("library", library::get, key -> library.set(key, VALUE));
      bench.turn(
          "stub",
          key ->
              stub.get().get(GetRequest.newBuilder().setKey(ByteString.copyFromUtf8(key)).build()),
          key -> stub.get().set(set.toBuilder().setKey(ByteString.copyFromUtf8(key)).build()));
    }
    System.exit(0);
  }
}
