// A discrete-event simulation. Packets wait in a calendar queue for skewed delays, and each hop
// extends the packet's route, so object lifetimes span three orders of magnitude.
#include <gc.h>
#include <stdio.h>
#include <stdlib.h>

enum { TICK_COUNT = 400000, BUCKET_COUNT = 1 << 16, MAX_DELAY_BITS = 16, MAX_HOP_COUNT = 12 };

struct hop {
  struct hop *previous;
  long tick;
};

struct packet {
  struct hop *route;
  long *payload;
  int hops_left;
};

struct event {
  struct event *next;
  struct packet *packet;
};

static struct event **buckets;
static unsigned long seed = 11;

static int get_random(int limit) {
  seed = seed * 6364136223846793005UL + 1442695040888963407UL;
  return (int)(seed >> 33) % limit;
}

static void forward_packet(const struct packet *packet, long tick) {
  struct hop *hop = GC_MALLOC(sizeof *hop);
  *hop = (struct hop){packet->route, tick};
  struct packet *copy = GC_MALLOC(sizeof *copy);
  *copy = (struct packet){hop, packet->payload, packet->hops_left - 1};
  int delay = 1 + get_random((2 << get_random(MAX_DELAY_BITS)) - 1);
  struct event *event = GC_MALLOC(sizeof *event),
               **bucket = &buckets[(tick + delay) % BUCKET_COUNT];
  *event = (struct event){*bucket, copy};
  *bucket = event;
}

int main(int argc, char **argv) {
  long tick_count = argc > 1 ? atol(argv[1]) : TICK_COUNT, checksum = 0;
  GC_INIT();
  buckets = GC_MALLOC(BUCKET_COUNT * sizeof *buckets);
  for (long tick = 0; tick < tick_count; tick++) {
    long *payload = GC_MALLOC_ATOMIC((1 + get_random(32)) * sizeof *payload);
    *payload = tick;
    forward_packet(&(struct packet){NULL, payload, 1 + get_random(MAX_HOP_COUNT)}, tick);
    struct event *event = buckets[tick % BUCKET_COUNT];
    buckets[tick % BUCKET_COUNT] = NULL;
    for (; event; event = event->next) {
      if (event->packet->hops_left > 0) {
        forward_packet(event->packet, tick);
        continue;
      }
      for (struct hop *hop = event->packet->route; hop; hop = hop->previous)
        checksum += hop->tick - *event->packet->payload;
    }
  }
  printf("%ld\n", checksum);
}
