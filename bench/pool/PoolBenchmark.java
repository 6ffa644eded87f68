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
  private static final int BORROWS_PER_ROUND = 500_000;
  private static final int WARM_UP_ROUNDS = 5;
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
    for (int i = 0, next = 0; i < BORROWS_PER_ROUND; i++) {
      pool.returnObject(keys[next], pool.borrowObject(keys[next]));
      if (++next == keys.length) next = 0;
    }
    return (double) (threads.getCurrentThreadCpuTime() - start) / BORROWS_PER_ROUND;
  }

  public static void main(String[] args) throws Exception {
    try (var pool = new GenericKeyedObjectPool<>(new PoolBenchmark())) {
      for (int key = 0; key < Integer.parseInt(args[0]); key++) pool.addObject(key);
      Integer[] used = IntStream.range(0, Integer.parseInt(args[1])).boxed().toArray(Integer[]::new);
      for (int i = 0; i < WARM_UP_ROUNDS; i++) round(pool, used);
      double[] times = new double[ROUNDS];
      for (int i = 0; i < ROUNDS; i++) times[i] = round(pool, used);
      Arrays.sort(times);
      System.out.println(times[ROUNDS / 2]);
    }
  }
}
