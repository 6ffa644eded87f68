import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import com.google.protobuf.ByteString;
import com.google.protobuf.Duration;
import io.cistern.v1.CacheServiceGrpc;
import io.cistern.v1.GetRequest;
import io.cistern.v1.GetResponse;
import io.cistern.v1.SetRequest;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Reads a key from Cistern, and stores a greeting there if it is missing. */
public final class Example {
  private static final int TIMEOUT_SECONDS = 5;
  private static final int MAX_MESSAGE_SIZE = 16 << 20; // Cistern's limits.max_message_size.
  private static final Metadata.Key<String> REASON =
      Metadata.Key.of("cistern-reason", Metadata.ASCII_STRING_MARSHALLER);

  private Example() {}

  /** Make one channel and share it between threads. */
  private static ManagedChannel connect(String target, String serviceConfig) {
    Map<String, ?> parsed =
        new Gson().fromJson(serviceConfig, new TypeToken<Map<String, ?>>() {}.getType());
    return ManagedChannelBuilder.forTarget(target)
        .defaultServiceConfig(parsed) // Round robin, and retries of reads.
        .enableRetry()
        .maxInboundMessageSize(MAX_MESSAGE_SIZE)
        .usePlaintext()
        .build();
  }

  /** A deadline is a point in time, so each call needs a stub of its own. Stubs are cheap. */
  private static CacheServiceGrpc.CacheServiceBlockingStub cache(ManagedChannel channel) {
    return CacheServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(TIMEOUT_SECONDS, TimeUnit.SECONDS);
  }

  private static String readOrStore(ManagedChannel channel, ByteString key) {
    GetResponse got = cache(channel).get(GetRequest.newBuilder().setKey(key).build());
    if (got.getFound()) {
      return "found " + got.getValue().size() + " bytes";
    }
    SetRequest set =
        SetRequest.newBuilder()
            .setKey(key)
            .setValue(ByteString.copyFromUtf8("hello"))
            .setTtl(Duration.newBuilder().setSeconds(600))
            .build();
    cache(channel).set(set);
    return "stored";
  }

  public static void main(String[] args) throws IOException {
    if (args.length != 3) {
      System.err.println("usage: Example SERVICE_CONFIG TARGET KEY");
      System.exit(2);
    }
    ManagedChannel channel = connect(args[1], Files.readString(Path.of(args[0])));
    try {
      System.out.println(readOrStore(channel, ByteString.copyFromUtf8(args[2])));
    } catch (StatusRuntimeException e) {
      String reason = e.getTrailers() == null ? null : e.getTrailers().get(REASON);
      System.err.println((reason == null ? "gRPC" : reason) + ": " + e.getMessage());
      System.exit(1);
    } finally {
      channel.shutdown();
    }
  }
}
