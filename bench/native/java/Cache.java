import java.util.Arrays;

/** See ../cache.c. The table is written out, as there, so that keys are not boxed. */
final class Cache extends Workload {
  private static final int KEY_BITS = 18, KEYS = 1 << KEY_BITS, REQUESTS = 1 << 19, HEADERS = 4;

  private record Item(byte[] body, int version) {}
  private record Header(Header next, int name, int value) {}
  private record Reply(Header headers, byte[] body) {}

  private static final class Entry {
    final Entry next;
    final int key;
    Item item;

    Entry(Entry next, int key, Item item) {
      this.next = next;
      this.key = key;
      this.item = item;
    }
  }

  private final Entry[] buckets = new Entry[KEYS];
  private final Random random = new Random(1);
  private Reply lastReply;

  private Cache() {
    for (int key = 0; key < KEYS; key++)
      buckets[bucketOf(key)] = new Entry(buckets[bucketOf(key)], key, newItem(0));
  }

  private static int bucketOf(int key) { return key * 0x9E3779B1 >>> (32 - KEY_BITS); }

  private Item newItem(int version) {
    byte[] body = new byte[32 + random.next() % 192];
    Arrays.fill(body, (byte) (version & 127));
    return new Item(body, version);
  }

  private static Reply newReply(Item item) {
    Header headers = null;
    for (int name = 0; name < HEADERS; name++)
      headers = new Header(headers, name, item.version + name);
    return new Reply(headers, item.body.clone());
  }

  private int serve() {
    int key = random.nextZipf(KEY_BITS);
    Entry entry = buckets[bucketOf(key)];
    while (entry.key != key) entry = entry.next;
    if (random.next() % 4 == 0) entry.item = newItem(entry.item.version + 1);
    lastReply = newReply(entry.item);
    int sum = lastReply.body.length + lastReply.body[lastReply.body.length - 1];
    for (Header header = lastReply.headers; header != null; header = header.next)
      sum += header.name ^ header.value;
    return sum;
  }

  @Override
  long runRound() {
    long sum = 0;
    for (int request = 0; request < REQUESTS; request++) sum += serve();
    return sum;
  }

  public static void main(String[] arguments) throws InterruptedException {
    new Cache().run(arguments);
  }
}
