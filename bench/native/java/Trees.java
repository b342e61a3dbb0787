/** See ../trees.c. */
final class Trees extends Workload {
  private static final int MIN_DEPTH = 4, MAX_DEPTH = 20, DEPTH_STEP = 4;

  private record Node(Node left, Node right) {
    int count() { return left == null ? 1 : 1 + left.count() + right.count(); }
  }

  private final Node longLived = build(MAX_DEPTH);
  private Node latest;

  private static Node build(int depth) {
    if (depth == 0) return new Node(null, null);
    Node left = build(depth - 1), right = build(depth - 1);
    return new Node(left, right);
  }

  @Override
  long runRound() {
    long sum = 0;
    for (int depth = MIN_DEPTH; depth <= MAX_DEPTH; depth += DEPTH_STEP) {
      for (int trees = 1 << (MAX_DEPTH - depth); trees > 0; trees--) {
        latest = null;
        latest = build(depth);
        sum += latest.count();
      }
    }
    return sum + longLived.count();
  }

  public static void main(String[] arguments) throws InterruptedException {
    new Trees().run(arguments);
  }
}
