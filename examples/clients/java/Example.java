import io.cistern.client.Cistern;
import io.cistern.client.LoadOptions;
import java.time.Duration;

/** Usage: java Example ADDRESS */
public final class Example {
  private Example() {}

  public static void main(String[] arguments) {
    try (var cache = Cistern.at(arguments[0]).prefix("shop:").build()) {
      cache.set("greeting", "hello", Duration.ofMinutes(1));
      String greeting = cache.get("greeting"); // Null for a miss.
      var fiveMinutes = new LoadOptions().ttl(Duration.ofMinutes(5));
      String product = cache.getOrLoad("product:7", fiveMinutes, () -> "teapot");
      System.out.println(greeting + "\n" + product);
    }
  }
}
