import java.util.Arrays;
import java.util.Locale;

/** See ../latency.c. */
final class Latency {
  private static final int LINES = 100, INTERVAL_NS = 30000, WARM_UP_REQUESTS = 50000;

  private record Line(Line next, long product, long quantity) {}

  private final Line[] carts;
  private final Workload.Random random = new Workload.Random(1);
  private long checksum;

  private Latency(int cartCount) {
    carts = new Line[cartCount];
    for (int index = 0; index < cartCount; index++) carts[index] = newCart(index);
  }

  private static Line newCart(long product) {
    Line cart = null;
    for (int quantity = 0; quantity < LINES; quantity++) cart = new Line(cart, product, quantity);
    return cart;
  }

  private void serve() {
    int index = random.next() % carts.length;
    long total = 0;
    for (Line line = newCart(carts[index].product); line != null; line = line.next)
      total += line.product * line.quantity;
    carts[index] = newCart(total % 1009);
    checksum = checksum * 31 + total;
  }

  private long serveAt(long dueNs) {
    while (System.nanoTime() - dueNs < 0) {}
    serve();
    return System.nanoTime() - dueNs;
  }

  private long[] sortedLatenciesNs(int requests) {
    long[] latenciesNs = new long[requests];
    long dueNs = System.nanoTime();
    for (int i = 0; i < requests; i++, dueNs += INTERVAL_NS) latenciesNs[i] = serveAt(dueNs);
    Arrays.sort(latenciesNs);
    return latenciesNs;
  }

  public static void main(String[] arguments) {
    Latency server = new Latency(Integer.parseInt(arguments[0]));
    if (arguments[1].equals("live")) {
      Workload.printLiveBytes(server);
      return;
    }
    server.sortedLatenciesNs(WARM_UP_REQUESTS);
    int requests = Integer.parseInt(arguments[1]);
    long[] sortedNs = server.sortedLatenciesNs(requests);
    System.out.printf(Locale.ROOT,
        "{\"p50_us\":%.1f,\"p99_us\":%.1f,\"p999_us\":%.1f,\"max_us\":%.1f,\"checksum\":%s}%n",
        sortedNs[requests / 2] / 1e3, sortedNs[requests - 1 - requests / 100] / 1e3,
        sortedNs[requests - 1 - requests / 1000] / 1e3, sortedNs[requests - 1] / 1e3,
        Long.toUnsignedString(server.checksum));
  }
}
