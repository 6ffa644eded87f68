package io.cistern.client;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;

/** A session, with codecs and a timeout. The timeout is null unless a caller chose one. */
record View<K, V>(Session session, Codec<K> keys, Codec<V> values, Duration timeout) {
  ByteString name(K name) {
    return encode(keys, name);
  }

  K name(ByteString stored) {
    return keys.decode(stored.toByteArray());
  }

  ByteString key(K key) {
    return session.settings.prefix().concat(name(key));
  }

  K withoutPrefix(ByteString stored) {
    return name(stored.substring(session.settings.prefix().size()));
  }

  List<ByteString> keys(Collection<K> all) {
    return all.stream().map(this::key).toList();
  }

  List<ByteString> names(Collection<K> all) {
    return all.stream().map(each -> name(each)).toList();
  }

  ByteString pattern(K match) {
    return Wire.escapeGlob(session.settings.prefix()).concat(name(match));
  }

  ByteString value(V value) {
    return encode(values, value);
  }

  V value(boolean found, ByteString stored) {
    return found ? values.decode(stored.toByteArray()) : null;
  }

  private static <T> ByteString encode(Codec<T> codec, T item) {
    return ByteString.copyFrom(
        Objects.requireNonNull(codec.encode(item), "the codec cannot store null"));
  }
}
