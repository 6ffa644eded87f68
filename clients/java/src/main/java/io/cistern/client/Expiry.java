package io.cistern.client;

import java.time.Duration;

/** For a hash or a sorted set. It applies to a write that creates the key. */
public final class Expiry {
  Duration ttl;
  boolean persist;
  boolean refreshTtl;

  public Expiry ttl(Duration ttl) {
    this.ttl = ttl;
    return this;
  }

  public Expiry persist() {
    persist = true;
    return this;
  }

  /** Makes it apply to every write. */
  public Expiry refreshTtl() {
    refreshTtl = true;
    return this;
  }
}
