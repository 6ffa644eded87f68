package io.cistern.client.spring;

import io.cistern.client.CisternException;
import io.cistern.client.Client;
import io.cistern.client.LoadOptions;
import io.cistern.client.SetOptions;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.springframework.cache.support.AbstractValueAdaptingCache;

/** One of Spring's caches. It stores a null too, as Spring's NullValue. */
final class CisternCache extends AbstractValueAdaptingCache {
  private final String name;
  private final Client<String, Object> client;
  private final Duration ttl;

  CisternCache(String name, Client<String, Object> client, Duration ttl) {
    super(true);
    this.name = name;
    this.client = client;
    this.ttl = ttl;
  }

  @Override
  public String getName() {
    return name;
  }

  @Override
  public Object getNativeCache() {
    return client;
  }

  @Override
  protected Object lookup(Object key) {
    return client.get(keyOf(key));
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> T get(Object key, Callable<T> loader) {
    try {
      return (T)
          fromStoreValue(
              client.getOrLoad(
                  keyOf(key), new LoadOptions().ttl(ttl), () -> toStoreValue(loader.call())));
    } catch (CisternException failure) {
      throw failure;
    } catch (Exception thrown) {
      throw new ValueRetrievalException(key, loader, thrown);
    }
  }

  @Override
  public void put(Object key, Object value) {
    client.set(keyOf(key), toStoreValue(value), expiry());
  }

  @Override
  public ValueWrapper putIfAbsent(Object key, Object value) {
    while (!client.set(keyOf(key), toStoreValue(value), expiry().ifAbsent())) {
      Object present = client.getFresh(keyOf(key));
      if (present != null) {
        return toValueWrapper(present);
      }
    }
    return null;
  }

  @Override
  public void evict(Object key) {
    client.delete(keyOf(key));
  }

  @Override
  public void clear() {
    client.deleteMatching(name.replaceAll("[\\]\\[*?\\\\]", "\\\\$0") + "::*");
  }

  private SetOptions expiry() {
    return ttl == null ? new SetOptions() : new SetOptions().ttl(ttl);
  }

  private String keyOf(Object key) {
    String text = key.toString();
    if (text.equals(key.getClass().getName() + "@" + Integer.toHexString(key.hashCode()))) {
      throw new IllegalArgumentException(key.getClass() + " needs a toString to be a cache key");
    }
    return name + "::" + text;
  }
}
