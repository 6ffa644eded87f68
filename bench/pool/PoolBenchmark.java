import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.commons.pool2.BaseKeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;

/**
 * Usage: PoolBenchmark KEYS USED. Prints the nanoseconds of CPU that one borrow and return take on
 * commons-pool2, as pool_benchmark_main.cc measures them on KeyedPool.
 */
public final class PoolBenchmark extends BaseKeyedPooledObjectFactory<Integer, Object> {
  // Rounds are bounded by time, because each return visits every key.
  private static final long ROUND_NANOS = 200_000_000;
  private static final int BORROWS_PER_BATCH = 500;
  private static final int WARM_UP_ROUNDS = 10;
  private static final int ROUNDS = 7;

  @Override
  public Object create(Integer key) {
    return new Object();
  }

  @Override
  public PooledObject<Object> wrap(Object object) {
    return new DefaultPooledObject<>(object);
  }

  private static double round(GenericKeyedObjectPool<Integer, Object> pool, Integer[] keys)
      throws Exception {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long start = threads.getCurrentThreadCpuTime();
    long borrows = 0;
    int next = 0;
    for (long end = System.nanoTime() + ROUND_NANOS; System.nanoTime() < end; ) {
      for (int i = 0; i < BORROWS_PER_BATCH; i++, borrows++) {
        pool.returnObject(keys[next], pool.borrowObject(keys[next]));
        if (++next == keys.length) next = 0;
      }
    }
    return (double) (threads.getCurrentThreadCpuTime() - start) / borrows;
  }

  public static void main(String[] args) throws Exception {
    try (var pool = new GenericKeyedObjectPool<>(new PoolBenchmark())) {
      for (int key = 0; key < Integer.parseInt(args[0]); key++) pool.addObject(key);
      int usedCount = Integer.parseInt(args[1]);
      Integer[] used = IntStream.range(0, usedCount).boxed().toArray(Integer[]::new);
      for (int i = 0; i < WARM_UP_ROUNDS; i++) round(pool, used);
      double[] times = new double[ROUNDS];
      for (int i = 0; i < ROUNDS; i++) times[i] = round(pool, used);
      Arrays.sort(times);
      System.out.println(times[ROUNDS / 2]);
    }
  }
}
