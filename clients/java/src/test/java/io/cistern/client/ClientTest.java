package io.cistern.client;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import io.grpc.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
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

  @Test(timeout = 30_000)
  public void aCallbackMayWaitForOneThatCameWithIt() {
    var threads = new Threads();
    var last = new CompletableFuture<Void>();
    threads.post(
        () -> {
          for (int i = 0; i < 20; i++) {
            threads.handOver(() -> last.join());
          }
          threads.handOver(() -> last.complete(null));
        });
    threads.stop();
    last.join();
  }

  @Test
  public void fieldsOfBytesCanBeLookedUp() {
    var bytes = cache.withKeys(Codec.BYTES);
    bytes.execute("HSET", "e", "f", "v");
    Map<byte[], String> got = bytes.hashGet(new byte[] {'e'});
    assertEquals("v", got.get(new byte[] {'f'}));
    assertFalse(got.containsKey(new byte[] {'g'}));
    assertEquals(List.of("v"), List.copyOf(got.values()));
  }

  @Test(timeout = 60_000)
  public void thoseWhoJoinALoadAreBoundedAndShareThreads() {
    try (var small = Cistern.at(System.getenv("CISTERN_ADDRESS")).maxPendingCalls(5000).build()) {
      var async = small.withTimeout(Duration.ofSeconds(30)).async();
      var loaded = new CompletableFuture<String>();
      List<CompletableFuture<Thread>> ranOn = new ArrayList<>();
      for (int i = 0; i <= 5000; i++) {
        var load = async.getOrLoad("f", new LoadOptions(), () -> loaded);
        ranOn.add(load.thenApply(value -> Thread.currentThread()));
      }
      var refused = async.getOrLoad("f", new LoadOptions(), () -> loaded);
      var error = (CisternException) refused.handle((value, thrown) -> thrown).join();
      assertEquals("QUEUE_FULL", error.reason());
      loaded.complete("v");
      assertTrue(ranOn.stream().map(each -> each.join()).collect(Collectors.toSet()).size() < 100);
      assertEquals("v", cache.get("f"));
    }
  }

  @Test
  public void aLoadersCompletionExceptionIsUnchanged() {
    var thrown = new CompletionException(new IOException());
    Client.Loader<String, RuntimeException> loader =
        () -> {
          throw thrown;
        };
    assertSame(
        thrown,
        assertThrows(
            RuntimeException.class, () -> cache.getOrLoad("g", new LoadOptions(), loader)));
  }

  @Test
  public void anInterruptedCallersLoadPassesToAnother() {
    var called = new AtomicBoolean();
    Thread.currentThread().interrupt();
    assertThrows(
        CisternException.class,
        () -> cache.getOrLoad("h", new LoadOptions(), () -> "" + called.getAndSet(true)));
    assertTrue(Thread.interrupted());
    assertEquals("v", cache.getOrLoad("h", new LoadOptions(), () -> "v"));
    assertFalse(called.get());
  }

  @Test(timeout = 30_000)
  public void aStreamOutlastsItsCallersContext() throws Exception {
    var inbound = Context.current().withCancellation();
    try (var subscription = inbound.call(() -> cache.subscribe(List.of("i"), List.of()))) {
      inbound.cancel(null);
      cache.publish("i", "v");
      assertEquals("v", subscription.next().payload());
    }
  }

  @Test(timeout = 30_000)
  public void streamsEndWithTheirClient() {
    try (var subscription = cache.subscribe(List.of("j"), List.of());
        var connection = cache.borrow(null)) {
      connection.execute("GET", "j");
      cache.close();
      assertNull(subscription.next());
      assertEquals(
          "CLOSED",
          assertThrows(CisternException.class, () -> connection.execute("GET", "j")).reason());
    }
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
