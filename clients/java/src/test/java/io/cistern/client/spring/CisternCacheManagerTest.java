package io.cistern.client.spring;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;

import io.cistern.client.Cistern;
import io.cistern.client.Client;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.After;
import org.junit.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.autoproxy.DefaultAdvisorAutoProxyCreator;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.AnnotationCacheOperationSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.interceptor.BeanFactoryCacheOperationSourceAdvisor;
import org.springframework.cache.interceptor.CacheInterceptor;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** Two application contexts stand for two processes. CISTERN_ADDRESS names a Cistern. */
public final class CisternCacheManagerTest {
  private static final AtomicInteger LOADS = new AtomicInteger();

  private final List<AnnotationConfigApplicationContext> contexts = List.of(start(), start());

  public interface Catalog {
    List<String> product(int number, Callable<List<String>> database) throws Exception;

    String name(String key);

    void forget(int number);
  }

  public static final class CachedCatalog implements Catalog {
    @Override
    @Cacheable(cacheNames = "products", key = "#p0", sync = true)
    public List<String> product(int number, Callable<List<String>> database) throws Exception {
      LOADS.incrementAndGet();
      return database.call();
    }

    @Override
    @Cacheable("names")
    public String name(String key) {
      LOADS.incrementAndGet();
      return null;
    }

    @Override
    @CacheEvict("products")
    public void forget(int number) {}
  }

  private static AnnotationConfigApplicationContext start() {
    var context = new AnnotationConfigApplicationContext();
    var client =
        Cistern.at(System.getenv("CISTERN_ADDRESS")).timeout(Duration.ofSeconds(30)).build();
    var manager = new CisternCacheManager(client, Duration.ofMinutes(10));
    context.getBeanFactory().registerSingleton("client", client);
    context.getBeanFactory().registerSingleton("cacheManager", manager);
    context.getBeanFactory().registerSingleton("caching", caching(manager));
    context.register(DefaultAdvisorAutoProxyCreator.class, CachedCatalog.class);
    context.refresh();
    return context;
  }

  /** What EnableCaching would register. That needs CGLIB, which cannot start in Debian's Spring. */
  private static Advisor caching(CacheManager manager) {
    var annotations = new AnnotationCacheOperationSource();
    var interceptor = new CacheInterceptor();
    interceptor.setCacheOperationSources(annotations);
    interceptor.setCacheManager(manager);
    interceptor.afterSingletonsInstantiated();
    var advisor = new BeanFactoryCacheOperationSourceAdvisor();
    advisor.setCacheOperationSource(annotations);
    advisor.setAdvice(interceptor);
    return advisor;
  }

  @After
  public void stop() {
    contexts.forEach(context -> context.getBean(Client.class).close());
    contexts.forEach(AnnotationConfigApplicationContext::close);
    LOADS.set(0);
  }

  private Catalog catalog(int process) {
    return contexts.get(process % 2).getBean(Catalog.class);
  }

  private Cache cache(String name) {
    return contexts.get(0).getBean(CacheManager.class).getCache(name);
  }

  @Test
  public void syncLoadsOnceInAllProcessesUntilAnEviction() throws Exception {
    var begun = new CountDownLatch(16);
    Callable<List<String>> database =
        () -> {
          begun.await();
          return List.of("teapot");
        };
    List<Callable<List<String>>> callers = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      Catalog catalog = catalog(i);
      callers.add(
          () -> {
            begun.countDown();
            return catalog.product(7, database);
          });
    }
    ExecutorService threads = Executors.newCachedThreadPool();
    for (Future<List<String>> product : threads.invokeAll(callers)) {
      assertEquals(List.of("teapot"), product.get());
    }
    threads.shutdown();
    assertEquals(1, LOADS.get());
    catalog(0).forget(7);
    assertEquals(List.of("mug"), catalog(1).product(7, () -> List.of("mug")));
  }

  @Test
  public void aMethodsExceptionReachesItsCaller() {
    var thrown = new IOException();
    Callable<List<String>> database =
        () -> {
          throw thrown;
        };
    assertSame(thrown, assertThrows(IOException.class, () -> catalog(0).product(8, database)));
  }

  @Test
  public void nullIsCached() {
    assertNull(catalog(0).name("absent"));
    assertNull(catalog(1).name("absent"));
    assertEquals(1, LOADS.get());
  }

  @Test
  public void clearDeletesOnlyItsOwn() {
    assertNull(cache("a*").putIfAbsent("k", 1));
    assertEquals(1, cache("a*").putIfAbsent("k", 2).get());
    cache("ab").put("k", 3);
    cache("a*").clear();
    assertNull(cache("a*").get("k"));
    assertEquals(3, cache("ab").get("k").get());
    assertThrows(IllegalArgumentException.class, () -> cache("ab").get(new Object()));
  }
}
