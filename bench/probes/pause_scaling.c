// Usage: pause_scaling KIND LIVE_MIB ITEM_COUNT
// Keeps LIVE_MIB of lists live and replaces them gradually, beside ITEM_COUNT long-lived items.
// KIND is none, weak, finalizer, map, intern, hash, link, handle, slot, or array: one pointer array
// of ITEM_COUNT elements, written at random. The longest pause is the calling thread's CPU time
// across one iteration, so other load does not inflate it.
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "interval.h"

enum { LIST_LENGTH = 64, FULL_COLLECTION_COUNT = 2, CPU_TIMEOUT_S = 6, PAUSE_GOAL_MS = 10 };

struct node {
  struct node *next;
  long value[3];
};

static const tine_type *node_type, *array_type;
static struct node **lists, **items;
static void **references, **slots;
static tine_weak_map *volatile map;

static void ignore_finalized(void *, void *) {}

static struct node *build_list(void) {
  struct node *head = nullptr;
  for (int i = 0; i < LIST_LENGTH; i++) {
    struct node *node = tine_new(node_type);
    TINE_INIT(node->next, head);
    head = node;
  }
  return head;
}

static void add_item(const char *kind, long index) {
  struct node *item = tine_new(node_type);
  TINE_WRITE(items[index], item);
  if (strcmp(kind, "weak") == 0)
    TINE_WRITE(references[index], tine_new_weak(item, nullptr, nullptr));
  else if (strcmp(kind, "finalizer") == 0)
    tine_set_finalizer(item, ignore_finalized, nullptr);
  else if (strcmp(kind, "map") == 0)
    tine_weak_map_set(map, item, tine_new(node_type));
  else if (strcmp(kind, "intern") == 0)
    TINE_WRITE(references[index], tine_intern(&index, sizeof index));
  else if (strcmp(kind, "hash") == 0)
    tine_identity_hash(item);
  else if (strcmp(kind, "link") == 0)
    slots[index] = item, tine_add_weak_link(&slots[index], item);
  else if (strcmp(kind, "handle") == 0)
    tine_new_handle(item);
  else if (strcmp(kind, "slot") == 0)
    slots[index] = item, tine_add_root_slot(&slots[index]);
  else if (strcmp(kind, "none") != 0)
    errx(2, "unknown KIND %s", kind);
}

int main(int argc, char **argv) {
  if (argc != 4) errx(2, "usage: pause_scaling KIND LIVE_MIB ITEM_COUNT");
  bool is_array = strcmp(argv[1], "array") == 0;
  long list_count = (atol(argv[2]) << 20) / (LIST_LENGTH * sizeof(struct node));
  long item_count = atol(argv[3]);
  if (list_count < 1 || item_count < 1) errx(2, "LIVE_MIB and ITEM_COUNT must be positive");
  node_type = TINE_STRUCT(struct node, next);
  array_type = tine_define_type(&(tine_layout){.name = "array",
                                               .element_bytes = sizeof(void *),
                                               .element_references = (size_t[]){0},
                                               .element_reference_count = 1});
  lists = tine_new_array(array_type, list_count);
  items = tine_new_array(array_type, item_count);
  references = tine_new_array(array_type, is_array ? 1 : item_count);
  slots = calloc(is_array ? 1 : item_count, sizeof *slots);
  map = tine_new_weak_map();
  for (long i = 0; i < list_count; i++) TINE_WRITE(lists[i], build_list());
  for (long i = 0; i < item_count; i++) {
    if (is_array)
      TINE_WRITE(items[i], lists[i % 1000 % list_count]);
    else
      add_item(argv[1], i);
  }

  uint64_t seed = 1;
  long over_goal_count = 0;
  struct interval interval = start_interval();
  double longest_ms = 0, previous_s = read_clock_s(CLOCK_THREAD_CPUTIME_ID);
  while (get_stats().full_collections <
             interval.start_stats.full_collections + FULL_COLLECTION_COUNT &&
         get_elapsed_cpu_s(&interval) < CPU_TIMEOUT_S) {
    for (int i = 0; i < 1024; i++) {
      long list_index = next_random(&seed) % list_count;
      TINE_WRITE(lists[list_index], build_list());
      for (int store = 0; is_array && store < 8; store++) {
        long item_index = next_random(&seed) % item_count;
        TINE_WRITE(items[item_index], tine_new(node_type));
      }
      build_list();
      double now_s = read_clock_s(CLOCK_THREAD_CPUTIME_ID), elapsed_ms = (now_s - previous_s) * 1e3;
      if (elapsed_ms > longest_ms) longest_ms = elapsed_ms;
      over_goal_count += elapsed_ms > PAUSE_GOAL_MS;
      previous_s = now_s;
    }
  }
  putchar('{');
  print_interval(&interval);
  printf(",\"longest_pause_ms\":%f,\"worst_pause_ms\":%f,\"over_goal_count\":%ld}\n", longest_ms,
         longest_ms, over_goal_count);
  for (long i = 0; i < list_count; i++) {
    int length = 0;
    for (struct node *node = lists[i]; node; node = node->next) length++;
    if (length != LIST_LENGTH) errx(1, "list %ld has %d nodes", i, length);
  }
}
