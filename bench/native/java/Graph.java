/** See ../graph.c. */
final class Graph extends Workload {
  private static final int VERTICES = 1 << 18, DEGREE = 4, NEIGHBOURHOOD = 64, STEPS = 1 << 17;
  private static final int SEARCH_DEPTH = 2;

  private static final class Vertex {
    final int label;
    Edge edges;

    Vertex(int label) { this.label = label; }
  }

  private static final class Edge {
    final Vertex target;
    final int weight;
    Edge next;

    Edge(Edge next, Vertex target, int weight) {
      this.next = next;
      this.target = target;
      this.weight = weight;
    }
  }

  private record Visit(Visit next, Vertex vertex, int distance) {}

  private final Vertex[] vertices = new Vertex[VERTICES];
  private final Random random = new Random(1);
  private int cursor;

  private Graph() {
    for (int index = 0; index < VERTICES; index++) vertices[index] = newVertex();
    for (int index = 0; index < VERTICES; index++)
      for (int i = 0; i < DEGREE; i++) addEdge(index);
  }

  private Vertex newVertex() { return new Vertex(random.next() % 1024); }

  private void addEdge(int from) {
    Vertex target = vertices[(from + random.next() % NEIGHBOURHOOD) % VERTICES];
    vertices[from].edges = new Edge(vertices[from].edges, target, random.next() % 16);
  }

  private void replaceOldestEdge(int from) {
    Edge lastKept = vertices[from].edges;
    while (lastKept.next.next != null) lastKept = lastKept.next;
    lastKept.next = null;
    addEdge(from);
  }

  private void replaceVertex(int index) {
    vertices[index].edges = null;
    vertices[index] = newVertex();
    for (int i = 0; i < DEGREE; i++) addEdge(index);
  }

  private static int search(Vertex start) {
    int sum = 0;
    Visit frontier = new Visit(null, start, 0);
    for (int depth = 0; frontier != null; depth++) {
      Visit reached = null;
      for (Visit visit = frontier; visit != null; visit = visit.next) {
        sum += visit.vertex.label + visit.distance;
        if (depth < SEARCH_DEPTH)
          for (Edge edge = visit.vertex.edges; edge != null; edge = edge.next)
            reached = new Visit(reached, edge.target, visit.distance + edge.weight);
      }
      frontier = reached;
    }
    return sum;
  }

  private int step() {
    cursor = (cursor + random.next() % 8) % VERTICES;
    if (random.next() % 8 == 0) replaceVertex(cursor);
    else replaceOldestEdge(cursor);
    return search(vertices[cursor]);
  }

  @Override
  long runRound() {
    long sum = 0;
    for (int i = 0; i < STEPS; i++) sum += step();
    return sum;
  }

  public static void main(String[] arguments) throws InterruptedException {
    new Graph().run(arguments);
  }
}
