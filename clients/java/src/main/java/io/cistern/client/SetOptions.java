package io.cistern.client;

import com.google.protobuf.ByteString;
import io.cistern.v1.SetRequest;
import java.time.Duration;

/** At most one expiry and one condition. With no expiry, the cache's default applies. */
public final class SetOptions {
  final SetRequest.Builder request = SetRequest.newBuilder();

  public SetOptions ttl(Duration ttl) {
    request.setTtl(Wire.toWire(ttl));
    return this;
  }

  public SetOptions keepTtl() {
    request.setKeepTtl(true);
    return this;
  }

  public SetOptions persist() {
    request.setPersist(true);
    return this;
  }

  public SetOptions ifAbsent() {
    request.setIfAbsent(true);
    return this;
  }

  public SetOptions ifPresent() {
    request.setIfPresent(true);
    return this;
  }

  /** Only if the key holds these bytes. */
  public SetOptions ifEqual(byte[] stored) {
    request.setIfEqual(ByteString.copyFrom(stored));
    return this;
  }
}
