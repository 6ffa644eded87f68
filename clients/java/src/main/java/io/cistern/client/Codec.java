package io.cistern.client;

import java.nio.charset.StandardCharsets;
import java.util.function.Function;

/** Turns keys or values into bytes and back. */
public interface Codec<T> {
  Codec<byte[]> BYTES = of(bytes -> bytes, bytes -> bytes);
  Codec<String> UTF8 =
      of(
          text -> text == null ? null : text.getBytes(StandardCharsets.UTF_8),
          bytes -> new String(bytes, StandardCharsets.UTF_8));

  /** A loader's null comes here too. Return null if that cannot be said, and nothing is stored. */
  byte[] encode(T value);

  T decode(byte[] stored);

  static <T> Codec<T> of(Function<T, byte[]> encoder, Function<byte[], T> decoder) {
    return new Codec<>() {
      @Override
      public byte[] encode(T value) {
        return encoder.apply(value);
      }

      @Override
      public T decode(byte[] stored) {
        return decoder.apply(stored);
      }
    };
  }
}
