package io.cistern.client.spring;

import io.cistern.client.Client;
import io.cistern.client.Codec;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.core.serializer.support.DeserializingConverter;
import org.springframework.core.serializer.support.SerializingConverter;

/**
 * Spring's caches in Cistern. A cache's keys begin with its name and {@code ::}, after the client's
 * prefix. With {@code @Cacheable(sync = true)}, one caller in all processes loads a value.
 */
public final class CisternCacheManager implements CacheManager {
  private final Client<String, Object> client;
  private final Function<String, Duration> ttls;
  private final Map<String, Cache> caches = new ConcurrentHashMap<>();

  /** Values are stored by Java's serialization, so trust whoever can write to this Redis. */
  public CisternCacheManager(Client<String, ?> client, Duration ttl) {
    this(client, serialization(), name -> ttl);
  }

  /** {@code ttls} gives a cache's TTL by its name, or null for Cistern's default. */
  public CisternCacheManager(
      Client<String, ?> client, Codec<Object> codec, Function<String, Duration> ttls) {
    this.client = client.withValues(codec);
    this.ttls = ttls;
  }

  @Override
  public Cache getCache(String name) {
    if (name.isEmpty() || name.contains("::") || name.endsWith(":")) {
      throw new IllegalArgumentException(
          "to clear the cache '" + name + "' could clear others: rename it");
    }
    return caches.computeIfAbsent(name, absent -> new CisternCache(name, client, ttls.apply(name)));
  }

  @Override
  public Collection<String> getCacheNames() {
    return Set.copyOf(caches.keySet());
  }

  private static Codec<Object> serialization() {
    var reader = new DeserializingConverter(Thread.currentThread().getContextClassLoader());
    return Codec.of(new SerializingConverter()::convert, reader::convert);
  }
}
