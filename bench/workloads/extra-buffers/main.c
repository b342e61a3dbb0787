// A message broker: payloads from 16 bytes to 1 MiB wait in queues for differing times, and each
// queue's journal grows by realloc until it is rotated. Half of the journals are freed by hand.
#include <gc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUEUES = 12, MESSAGES = 2000000, JOURNAL_BYTES = 8 << 20, EXCERPT_BYTES = 1024 };
struct message {
  struct message *next;
  size_t size;
  unsigned char *payload;
  struct message **related;
};
struct queue {
  struct message *oldest, *newest;
  long length;
  unsigned char *journal;
  size_t used, capacity;
};
static struct queue queues[QUEUES];
static uint64_t digest;

// Each doubling of the size is 0.6 times as likely.
static size_t draw_size(void) {
  size_t size = 16;
  while (size < 1 << 19 && lrand48() % 10 < 6) size *= 2;
  return size + lrand48() % size;
}

static void record(struct queue *queue, const struct message *message) {
  size_t size = message->size < EXCERPT_BYTES ? message->size : EXCERPT_BYTES;
  if (queue->used + size > JOURNAL_BYTES / 2) {
    for (size_t i = 0; i < queue->used; i += 4093) digest = digest * 31 + queue->journal[i];
    if ((queue - queues) % 2) GC_FREE(queue->journal);
    queue->journal = NULL;
    queue->used = queue->capacity = 0;
  }
  if (!queue->journal || queue->used + size > queue->capacity) {
    queue->capacity = queue->capacity * 3 / 2 + EXCERPT_BYTES;
    queue->journal = queue->journal ? GC_REALLOC(queue->journal, queue->capacity)
                                    : GC_MALLOC_ATOMIC(queue->capacity);
  }
  memcpy(queue->journal + queue->used, message->payload, size);
  queue->used += size;
}

static void publish(struct queue *queue, long id) {
  struct message *message = GC_MALLOC(sizeof *message);
  message->size = draw_size();
  message->payload = memset(GC_MALLOC_ATOMIC(message->size), (int)id, message->size);
  size_t related = 1 + draw_size() / 64;
  message->related = GC_MALLOC(related * sizeof *message->related);
  message->related[related - 1] = message;
  *(queue->newest ? &queue->newest->next : &queue->oldest) = message;
  queue->newest = message;
  queue->length++;
}

static void deliver(struct queue *queue) {
  struct message *message = queue->oldest;
  queue->oldest = message->next;
  message->next = NULL;
  queue->length--;
  digest = digest * 31 + message->payload[0] + message->payload[message->size - 1];
  record(queue, message);
}

int main(int argc, char **argv) {
  long messages = argc > 1 ? atol(argv[1]) : MESSAGES;
  GC_INIT();
  srand48(7);
  for (long id = 0; id < messages; id++) {
    int index = (int)(lrand48() % QUEUES);
    publish(&queues[index], id);
    if (queues[index].length > 4L << index) deliver(&queues[index]);
  }
  printf("%llu\n", (unsigned long long)digest);
}
