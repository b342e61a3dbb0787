// Requests at a fixed rate beside a large live heap, which java/Latency.java mirrors. Each reads a
// cart, builds a list that dies at once, and replaces the cart. Latency counts from the time that a
// request was due, so a pause is charged to every request that waited behind it.
//
//   PROGRAM CARTS live|REQUESTS
#include <inttypes.h>
#include <string.h>

#include "common.h"
#include "memory.h"

enum { LINES = 100, INTERVAL_NS = 30000, WARM_UP_REQUESTS = 50000 };

struct line {
  struct line *next;
  int64_t product, quantity;
};

DECLARE_TYPE(line_type);
static struct line **carts;
static int cart_count;
static uint64_t random_state = 1, checksum;

static struct line *new_cart(int64_t product) {
  struct line *cart = nullptr;
  for (int quantity = 0; quantity < LINES; quantity++) {
    struct line *line = NEW(line_type, sizeof *line);
    INIT(line->next, cart);
    line->product = product;
    line->quantity = quantity;
    cart = line;
  }
  return cart;
}

static void serve(void) {
  int index = next_random(&random_state) % cart_count;
  int64_t total = 0;
  for (struct line *line = new_cart(carts[index]->product); line; line = line->next)
    total += line->product * line->quantity;
  STORE(carts[index], new_cart(total % 1009));
  checksum = checksum * 31 + total;
}

static int ascending(const void *left, const void *right) {
  int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static int64_t *sorted_latencies_ns(int requests) {
  int64_t *latencies_ns = allocated(malloc(requests * sizeof *latencies_ns));
  int64_t due_ns = now_ns();
  for (int i = 0; i < requests; i++, due_ns += INTERVAL_NS) {
    while (now_ns() < due_ns) {
    }
    serve();
    latencies_ns[i] = now_ns() - due_ns;
  }
  qsort(latencies_ns, requests, sizeof *latencies_ns, ascending);
  return latencies_ns;
}

// The latency that one request in `one_in` exceeds.
static double tail_us(const int64_t *sorted_ns, int requests, int one_in) {
  int64_t latency_ns = sorted_ns[requests - 1 - requests / one_in];
  return latency_ns / 1e3;
}

int main(int argc, char **argv) {
  if (argc != 3) return fprintf(stderr, "usage: %s CARTS live|REQUESTS\n", argv[0]), 2;
  memory_start();
  DEFINE_TYPE(line_type, struct line, next);
  cart_count = atoi(argv[1]);
  carts = NEW_POINTERS(cart_count);
  for (int index = 0; index < cart_count; index++) STORE(carts[index], new_cart(index));
  if (strcmp(argv[2], "live") == 0) {
    printf("{\"live_bytes\":%zu}\n", memory_live_bytes());
    return 0;
  }
  free(sorted_latencies_ns(WARM_UP_REQUESTS));
  int requests = atoi(argv[2]);
  tine_stats before, after;
  tine_get_stats(&before, sizeof before);
  int64_t *sorted_ns = sorted_latencies_ns(requests);
  tine_get_stats(&after, sizeof after);
  printf("{\"p50_us\":%.1f,\"p99_us\":%.1f,\"p999_us\":%.1f,\"max_us\":%.1f,"
         "\"full_collections\":%" PRIu64 ",\"checksum\":%" PRIu64 "}\n",
         tail_us(sorted_ns, requests, 2), tail_us(sorted_ns, requests, 100),
         tail_us(sorted_ns, requests, 1000), sorted_ns[requests - 1] / 1e3,
         after.full_collections - before.full_collections, checksum);
  free(sorted_ns);
  return 0;
}
