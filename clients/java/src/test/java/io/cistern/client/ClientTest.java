package io.cistern.client;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.After;
import org.junit.Test;

/** What is particular to Java. CISTERN_ADDRESS names a Cistern. */
public final class ClientTest {
  private final Client<String, String> cache =
      Cistern.at(System.getenv("CISTERN_ADDRESS")).timeout(Duration.ofSeconds(30)).build();

  @After
  public void close() {
    cache.close();
  }

  @Test
  public void aLoaderRunsOnItsCallersThreadAndItsCheckedExceptionIsUnchanged() {
    var thrown = new IOException();
    Thread caller = Thread.currentThread();
    Client.Loader<String, IOException> loader =
        () -> {
          assertSame(caller, Thread.currentThread());
          throw thrown;
        };
    assertSame(
        thrown,
        assertThrows(IOException.class, () -> cache.getOrLoad("a", new LoadOptions(), loader)));
  }

  @Test
  public void aCallbackMayMakeABlockingCall() {
    assertEquals("v", cache.async().set("b", "v").thenApply(stored -> cache.get("b")).join());
  }

  @Test
  public void futuresLoadAndBatch() {
    var loaded = new CompletableFuture<String>();
    var first = cache.async().getOrLoad("c", new LoadOptions(), () -> loaded);
    var second = cache.async().getOrLoad("c", new LoadOptions(), () -> null);
    loaded.complete("v");
    assertEquals(List.of("v", "v"), List.of(first.join(), second.join()));
    assertEquals("v", cache.async().atomic(batch -> batch.getAndDelete("c")).join().join());
  }

  @Test
  public void anInterruptEndsABlockingCommand() {
    Thread.currentThread().interrupt();
    assertThrows(CisternException.class, () -> cache.execute("BLPOP", "d", 0));
    assertTrue(Thread.interrupted());
  }

  @Test
  public void jedisHabits() {
    assertTrue(cache.set("k", "a", new SetOptions().persist()));
    assertEquals(Client.NEVER, cache.getTtl("k"));
    assertEquals(Arrays.asList("a", null), cache.getMany(List.of("k", "x")));
    assertEquals(2L, cache.execute("SADD", cache.key("s"), "a", 1));
    cache.withValues(Codec.BYTES).set("k", new byte[] {'b'});
    assertEquals("b", cache.get("k"));
  }
}
