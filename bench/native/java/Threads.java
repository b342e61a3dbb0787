/** See ../threads.c. */
final class Threads extends Workload {
  private static final int THREADS = 4, DEPTH = 18, UPDATES = 1 << 16;

  private record Node(Node left, Node right, int total) {}

  private static final class Worker implements Runnable {
    private final int seed;
    private int round;
    private Node map = build(DEPTH);
    private long sum;

    Worker(int seed) { this.seed = seed; }

    // Works in local variables, so that the threads do not contend for a cache line.
    @Override
    public void run() {
      Random random = new Random(seed + THREADS * round++);
      Node current = map;
      map = null;
      long total = 0;
      for (int i = 0; i < UPDATES; i++) {
        int key = random.nextZipf(DEPTH);
        current = add(current, DEPTH, key, i % 8);
        total += current.left.total;
      }
      map = current;
      sum = total;
    }
  }

  private final Worker[] workers = new Worker[THREADS];

  private Threads() {
    for (int i = 0; i < THREADS; i++) workers[i] = new Worker(i);
  }

  private static Node build(int depth) {
    return depth == 0 ? new Node(null, null, 0) : new Node(build(depth - 1), build(depth - 1), 0);
  }

  private static Node add(Node node, int depth, int key, int amount) {
    Node left = node.left, right = node.right;
    if (depth > 0 && (key >> (depth - 1) & 1) == 1) right = add(right, depth - 1, key, amount);
    else if (depth > 0) left = add(left, depth - 1, key, amount);
    return new Node(left, right, node.total + amount);
  }

  @Override
  long runRound() throws InterruptedException {
    Thread[] threads = new Thread[THREADS];
    for (int i = 0; i < THREADS; i++) {
      threads[i] = new Thread(workers[i]);
      threads[i].start();
    }
    long sum = 0;
    for (int i = 0; i < THREADS; i++) {
      threads[i].join();
      sum += workers[i].sum;
    }
    return sum;
  }

  public static void main(String[] arguments) throws InterruptedException {
    new Threads().run(arguments);
  }
}
