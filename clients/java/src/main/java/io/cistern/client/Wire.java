package io.cistern.client;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.cistern.v1.CacheServiceGrpc;
import io.cistern.v1.Value;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Converts between Java's values and the wire's. */
final class Wire {
  private static final MethodDescriptor.Marshaller<byte[]> RAW =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
          return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
          try {
            return message.readNBytes(message.available());
          } catch (IOException error) {
            throw new UncheckedIOException(error);
          }
        }
      };

  private Wire() {}

  static MethodDescriptor<byte[], byte[]> method(String name, MethodDescriptor.MethodType type) {
    return MethodDescriptor.newBuilder(RAW, RAW)
        .setFullMethodName(CacheServiceGrpc.SERVICE_NAME + "/" + name)
        .setType(type)
        .build();
  }

  static Metadata.Key<String> header(String name) {
    return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
  }

  static <T> T parse(Parser<T> parser, Object message) {
    try {
      return parser.parseFrom((byte[]) message);
    } catch (InvalidProtocolBufferException error) {
      throw Errors.unanswered("", "Cistern's answer cannot be read: " + error.getMessage(), true);
    }
  }

  static com.google.protobuf.Duration toWire(Duration span) {
    // Java's nanoseconds are never negative, and Protobuf's have the sign of the seconds.
    int sign = span.isNegative() ? -1 : 1;
    return com.google.protobuf.Duration.newBuilder()
        .setSeconds(sign * span.abs().getSeconds())
        .setNanos(sign * span.abs().getNano())
        .build();
  }

  static Duration fromWire(com.google.protobuf.Duration span) {
    return Duration.ofSeconds(span.getSeconds(), span.getNanos());
  }

  static List<ByteString> words(Object... args) {
    List<ByteString> words = new ArrayList<>();
    for (Object arg : args) {
      if (arg instanceof byte[] bytes) {
        words.add(ByteString.copyFrom(bytes));
      } else if (arg instanceof CharSequence || arg instanceof Number) {
        words.add(ByteString.copyFromUtf8(arg.toString()));
      } else {
        throw Errors.invalid("an argument must be text, a byte[] or a number");
      }
    }
    return words;
  }

  static ByteString escapeGlob(ByteString literal) {
    String escaped =
        literal.toString(StandardCharsets.ISO_8859_1).replaceAll("[\\]\\[*?\\\\]", "\\\\$0");
    return ByteString.copyFrom(escaped, StandardCharsets.ISO_8859_1);
  }

  static Object toNative(Value value) {
    return switch (value.getKindCase()) {
      case INTEGER -> value.getInteger();
      case BULK -> value.getBulk().toByteArray();
      case STATUS -> value.getStatus();
      case ERROR -> Errors.ofRedis(value.getError());
      case ARRAY -> value.getArray().getItemsList().stream().map(Wire::toNative).toList();
      default -> null;
    };
  }
}
