package io.cistern.client;

import com.google.protobuf.ByteString;
import java.util.AbstractMap;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Compares keys as Redis does, by their bytes, since a byte[] equals only itself. */
final class EncodedKeyMap<K, V> extends AbstractMap<K, V> {
  private final Codec<K> codec;
  private final Map<ByteString, Entry<K, V>> entries = new LinkedHashMap<>();

  EncodedKeyMap(Codec<K> codec) {
    this.codec = codec;
  }

  @Override
  public boolean containsKey(Object key) {
    return entries.containsKey(encode(key));
  }

  @Override
  public V get(Object key) {
    return valueOf(entries.get(encode(key)));
  }

  @Override
  public V put(K key, V value) {
    return valueOf(entries.put(encode(key), new SimpleEntry<>(key, value)));
  }

  @Override
  public V remove(Object key) {
    return valueOf(entries.remove(encode(key)));
  }

  @Override
  public Set<Entry<K, V>> entrySet() {
    return new AbstractSet<>() {
      @Override
      public Iterator<Entry<K, V>> iterator() {
        return entries.values().iterator();
      }

      @Override
      public int size() {
        return entries.size();
      }
    };
  }

  @SuppressWarnings("unchecked") // Map allows a ClassCastException for a key of another type.
  private ByteString encode(Object key) {
    return ByteString.copyFrom(codec.encode((K) key));
  }

  private V valueOf(Entry<K, V> entry) {
    return entry == null ? null : entry.getValue();
  }
}
