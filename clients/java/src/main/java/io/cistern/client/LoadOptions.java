package io.cistern.client;

import java.time.Duration;

/** Those of one {@code getOrLoad}. Do not change them while it runs. */
public final class LoadOptions {
  Duration ttl;
  Duration refreshBefore;
  boolean failIfUnreachable;

  /** Without it, the cache's default applies. */
  public LoadOptions ttl(Duration ttl) {
    this.ttl = ttl;
    return this;
  }

  /** With less than this left to live, the value is loaded again in the background. */
  public LoadOptions refreshBefore(Duration refreshBefore) {
    this.refreshBefore = refreshBefore;
    return this;
  }

  /** Without this, the loader stands in for a cache that cannot be reached. */
  public LoadOptions failIfUnreachable() {
    failIfUnreachable = true;
    return this;
  }
}
