import java.lang.ref.Reference;
import java.util.Locale;

/** The main function of a throughput workload, as in ../workload.h. */
abstract class Workload {
  private static final int WARM_UP_ROUNDS = 3;

  /** The same numbers as in ../common.h. */
  static final class Random {
    private long state;

    Random(long seed) { state = seed; }

    int next() {
      state = state * 6364136223846793005L + 1442695040888963407L;
      return (int) (state >>> 33);
    }

    int nextZipf(int bits) {
      int usedBits = 1 + next() % bits;
      return next() & ((1 << usedBits) - 1);
    }
  }

  abstract long runRound() throws InterruptedException;

  static void printLiveBytes(Object data) {
    System.gc();
    Runtime runtime = Runtime.getRuntime();
    System.out.println("{\"live_bytes\":" + (runtime.totalMemory() - runtime.freeMemory()) + "}");
    Reference.reachabilityFence(data);
  }

  private static long getCpuNs() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }

  final void run(String[] arguments) throws InterruptedException {
    long checksum = runRound();
    if (arguments[0].equals("live")) {
      printLiveBytes(this);
      return;
    }
    for (int round = 1; round < WARM_UP_ROUNDS; round++) checksum = checksum * 31 + runRound();
    int rounds = Integer.parseInt(arguments[0]);
    long startCpuNs = getCpuNs();
    long startNs = System.nanoTime();
    for (int round = 0; round < rounds; round++) checksum = checksum * 31 + runRound();
    double seconds = (System.nanoTime() - startNs) / 1e9;
    System.out.printf(Locale.ROOT, "{\"wall_s\":%.6f,\"cpu_s\":%.6f,\"checksum\":%s}%n", seconds,
        (getCpuNs() - startCpuNs) / 1e9, Long.toUnsignedString(checksum));
  }
}
