import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.lang.reflect.Field;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.pool2.DestroyMode;
import org.apache.commons.pool2.KeyedPooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.AbandonedConfig;
import org.apache.commons.pool2.impl.BaseGenericObjectPool;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericKeyedObjectPool;
import org.apache.commons.pool2.impl.GenericKeyedObjectPoolConfig;

/**
 * Runs the scripts of differential.py on commons-pool2, as script_driver_main.cc does on KeyedPool. Each
 * comment that starts with "Differs" steers round a difference that docs/pool.md lists.
 */
public final class ScriptDriver implements KeyedPooledObjectFactory<Integer, ScriptDriver.Widget> {
  private static final int KEY_COUNT = 3;

  static final class Widget {
    int key;
    String name;
    boolean activated;
    boolean destroyed;
    long usedAt;
  }

  /** Tells the pool the script's time in place of the wall clock's. */
  private final class Pooled extends DefaultPooledObject<Widget> {
    private long idleSince = now;

    Pooled(Widget widget) {
      super(widget);
    }

    @Override
    public synchronized boolean deallocate() {
      idleSince = now;
      return super.deallocate();
    }

    @Override
    public Duration getIdleDuration() {
      return Duration.ofSeconds(now - idleSince);
    }

    @Override
    public Instant getLastUsedInstant() {
      return Instant.now().minusSeconds(now - getObject().usedAt);
    }

    @Override
    public int compareTo(PooledObject<Widget> other) {
      return other.getIdleDuration().compareTo(getIdleDuration());
    }
  }

  private static final class Fault extends Exception {}

  private final GenericKeyedObjectPool<Integer, Widget> pool;
  private final List<Widget> leases = new ArrayList<>();
  private final StringBuilder calls = new StringBuilder();
  private final int[] makes = new int[KEY_COUNT];
  private String faultyStep = "";
  private int faultyKey;
  private boolean newObjectFailed;
  private long now;

  ScriptDriver(String[] words) throws Exception {
    Map<String, Integer> options = new HashMap<>();
    for (int i = 1; i < words.length; i += 2) {
      options.put(words[i], Integer.parseInt(words[i + 1]));
    }
    var config = new GenericKeyedObjectPoolConfig<Widget>();
    config.setJmxEnabled(false);
    config.setBlockWhenExhausted(false);
    config.setNumTestsPerEvictionRun(-1);
    config.setMaxTotal(options.get("max_total"));
    config.setMaxTotalPerKey(options.get("max_total_per_key"));
    config.setMaxIdlePerKey(options.get("max_idle_per_key"));
    config.setMinIdlePerKey(options.get("min_idle_per_key"));
    config.setLifo(options.get("lifo") != 0);
    config.setTestOnCreate(options.get("test_on_create") != 0);
    config.setTestOnBorrow(options.get("test_on_borrow") != 0);
    config.setTestOnReturn(options.get("test_on_return") != 0);
    config.setTestWhileIdle(options.get("test_while_idle") != 0);
    config.setMinEvictableIdleTime(Duration.ofMillis(options.get("min_evictable_idle")));
    config.setSoftMinEvictableIdleTime(Duration.ofMillis(options.get("soft_min_evictable_idle")));
    var abandoned = new AbandonedConfig();
    abandoned.setRemoveAbandonedOnMaintenance(options.get("remove_abandoned_on_maintenance") != 0);
    abandoned.setRemoveAbandonedTimeout(Duration.ofMillis(options.get("remove_abandoned_timeout")));
    pool = new GenericKeyedObjectPool<>(this, config, abandoned);
    refill();
  }

  private String run(String[] words) throws Exception {
    int number = Integer.parseInt(words[1]);
    faultyStep = words[2];
    faultyKey = Integer.parseInt(words[3]);
    now += words[0].equals("wait") ? number : 1;
    switch (words[0]) {
      case "borrow" -> {
        return borrow(number);
      }
      case "add" -> add(number);
      case "evict" -> evict();
      case "clear" -> {
        // Differs: Cistern also destroys lent objects on return. Neither driver clears with any.
        if (pool.getNumActive(number) == 0) pool.clear(number);
      }
      case "use", "return", "invalidate" -> {
        if (!leases.isEmpty()) actOnLease(words[0], number % leases.size());
      }
      default -> {}
    }
    return "-";
  }

  private String borrow(int key) {
    // Differs: commons-pool2 would destroy other keys' objects, though this key is full anyway.
    if (poolIsFull() && pool.getNumActive(key) == pool.getMaxTotalPerKey()) return "exhausted";
    newObjectFailed = false;
    try {
      Widget widget = pool.borrowObject(key);
      widget.usedAt = now;
      leases.add(widget);
      return widget.name;
    } catch (Exception e) {
      return newObjectFailed ? "failed" : "exhausted";
    }
  }

  private void actOnLease(String verb, int index) throws Exception {
    Widget widget = verb.equals("use") ? leases.get(index) : leases.remove(index);
    widget.usedAt = now;
    // Differs: commons-pool2 throws at the holder of an abandoned object.
    if (widget.destroyed) return;
    if (verb.equals("return")) pool.returnObject(widget.key, widget);
    if (verb.equals("invalidate")) pool.invalidateObject(widget.key, widget);
  }

  private void add(int key) throws Exception {
    // Differs: commons-pool2 would pass maxIdlePerKey, or destroy other keys' objects.
    if (pool.getNumIdle(key) == pool.getMaxIdlePerKey() || poolIsFull()) return;
    try {
      pool.addObject(key);
    } catch (Fault e) {
      // The calls and the counts show it.
    }
  }

  private void evict() throws Exception {
    // Differs: a run that tests everything starts from the oldest, whatever the last run left.
    forget(BaseGenericObjectPool.class.getDeclaredField("evictionIterator"));
    forget(GenericKeyedObjectPool.class.getDeclaredField("evictionKeyIterator"));
    pool.evict();
    refill();
  }

  private void refill() throws Exception {
    // Differs: commons-pool2's own refill forgets a key that has no objects.
    for (int key = 0; key < KEY_COUNT; key++) {
      try {
        pool.preparePool(key);
      } catch (Fault e) {
        // The calls and the counts show it.
      }
    }
  }

  private void forget(Field field) throws IllegalAccessException {
    field.setAccessible(true);
    field.set(pool, null);
  }

  private boolean poolIsFull() {
    return pool.getNumActive() + pool.getNumIdle() == pool.getMaxTotal();
  }

  private void report(String result, PrintWriter out) {
    out.print(result + "|" + calls + "|");
    calls.setLength(0);
    for (int key = 0; key < KEY_COUNT; key++) {
      out.print(pool.getNumActive(key) + "+" + pool.getNumIdle(key) + " ");
    }
    out.printf(
        "%d %d %d %d %d %d%n",
        pool.getCreatedCount(),
        pool.getDestroyedCount(),
        pool.getBorrowedCount(),
        pool.getReturnedCount(),
        pool.getDestroyedByEvictorCount(),
        pool.getDestroyedByBorrowValidationCount());
  }

  /** Records a factory call, and says whether it succeeds. */
  private boolean call(String step, Widget widget) {
    calls.append(widget.name).append(':').append(step).append(' ');
    // Differs: commons-pool2 leaks an object that fails before its first activation.
    boolean mayFail = step.equals("make") || widget.activated;
    if (!step.equals(faultyStep) || widget.key != faultyKey || !mayFail) return true;
    faultyStep = "";
    newObjectFailed = calls.indexOf(widget.name + ":make") >= 0;
    return false;
  }

  @Override
  public PooledObject<Widget> makeObject(Integer key) throws Fault {
    var widget = new Widget();
    widget.key = key;
    widget.name = key + "." + ++makes[key];
    if (!call("make", widget)) throw new Fault();
    return new Pooled(widget);
  }

  @Override
  public void activateObject(Integer key, PooledObject<Widget> pooled) throws Fault {
    pooled.getObject().activated = true;
    if (!call("activate", pooled.getObject())) throw new Fault();
  }

  @Override
  public boolean validateObject(Integer key, PooledObject<Widget> pooled) {
    return call("validate", pooled.getObject());
  }

  @Override
  public void passivateObject(Integer key, PooledObject<Widget> pooled) throws Fault {
    if (!call("passivate", pooled.getObject())) throw new Fault();
  }

  @Override
  public void destroyObject(Integer key, PooledObject<Widget> pooled) {
    destroyObject(key, pooled, DestroyMode.NORMAL);
  }

  @Override
  public void destroyObject(Integer key, PooledObject<Widget> pooled, DestroyMode mode) {
    pooled.getObject().destroyed = true;
    call(mode == DestroyMode.ABANDONED ? "abandon" : "destroy", pooled.getObject());
  }

  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    var out = new PrintWriter(System.out);
    ScriptDriver script = null;
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      boolean starts = words[0].equals("pool");
      if (starts) script = new ScriptDriver(words);
      script.report(starts ? "-" : script.run(words), out);
    }
    out.flush();
  }
}
