// Collecting heaps of awkward shapes, roots, and statistics.
#include "microbenchmark.h"

enum { COLLECTIONS = 3 };

struct link {
  struct link *next;
  size_t value;
};

static void collect(size_t count, size_t live_count) {
  allocate_live_objects(live_count, 32);
  restart_clock();
  for (size_t i = 0; i < count; i++) GC_gcollect();
}

static void collect_list(size_t count, size_t is_scattered) {
  struct link **links = (struct link **)allocate_live_objects(count, sizeof **links),
              *head = nullptr;
  for (size_t i = 0; i < count; i++) {
    struct link **slot = &links[is_scattered ? permute_index(i, count) : i];
    (*slot)->next = head;
    head = *slot;
    *slot = nullptr;
  }
  restart_clock();
  for (int i = 0; i < COLLECTIONS; i++) GC_gcollect();
  do_not_optimize(head);
}

static void collect_array(size_t count, size_t size_bytes) {
  allocate_live_objects(count, size_bytes);
  restart_clock();
  for (int i = 0; i < COLLECTIONS; i++) GC_gcollect();
}

// Builds `count` MiB of short lists, and collects once.
static void fill_heap(size_t count, size_t size_bytes) {
  enum { LENGTH = 64 };
  size_t list_count = count * MIB / size_bytes / LENGTH;
  struct link **lists = (struct link **)allocate_live_objects(list_count, size_bytes - 8);
  for (size_t list = 0; list < list_count; list++) {
    for (int i = 1; i < LENGTH; i++) {
      struct link *link = require_allocated(GC_malloc(size_bytes - 8));
      link->next = lists[list];
      lists[list] = link;
    }
  }
  GC_gcollect();
}

__attribute__((noinline)) static size_t collect_under(size_t frames) {
  void *object = require_allocated(GC_malloc(32));
  size_t depth = frames ? 1 + collect_under(frames - 1) : 0;
  for (int i = 0; frames == 0 && i < 10; i++) GC_gcollect();
  do_not_optimize(object);
  return depth;
}

static void collect_deep_stack(size_t count, size_t unused __attribute__((unused))) {
  require(collect_under(count) == count, "the recursion returns");
}

static char *memory;

// Ranges with gaps between them, so that none can be merged. libgc allows 2,048.
static void add_ranges(size_t count, size_t size_bytes) {
  memory = require_allocated(calloc(count, 2 * size_bytes));
  for (size_t i = 0; i < count; i++) {
    char *start = memory + permute_index(i, count) * 2 * size_bytes;
    GC_add_roots(start, start + size_bytes);
    *(void **)start = GC_malloc(32);
  }
}

static void add_and_remove_roots(size_t count, size_t size_bytes) {
  add_ranges(count, size_bytes);
  for (char *start = memory; start < memory + count * 2 * size_bytes; start += 2 * size_bytes)
    GC_remove_roots(start, start + size_bytes);
}

static void allocate_beside_roots(size_t count, size_t size_bytes) {
  add_ranges(count, size_bytes);
  restart_clock();
  for (size_t i = 0; i < count * size_bytes / 16; i++) require_allocated(GC_malloc(48));
  GC_gcollect();
}

static void disable_and_enable(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) {
    GC_disable();
    require_allocated(GC_malloc(size_bytes));
    GC_enable();
  }
}

static void read_statistics(size_t count, size_t live_count) {
  allocate_live_objects(live_count, 32);
  restart_clock();
  for (size_t i = 0; i < count; i++) {
#ifdef ON_LIBGC
    struct GC_prof_stats_s stats;
    GC_get_prof_stats(&stats, sizeof stats);
#else
    tine_stats stats;
    tine_get_stats(&stats, sizeof stats);
#endif
  }
}

const struct microbenchmark collection_cases[] = {
    {"collect-tiny", collect, 100, 100},
    {"collect-small", collect, 20, 30000},
    {"collect-list", collect_list, 500000, false},
    {"collect-scattered-list", collect_list, 100000, true},
    {"collect-array", collect_array, 500000, 24},
    {"collect-deep-stack", collect_deep_stack, 10000, 0},
    {"heap-8g", fill_heap, 819, 128},
    {"roots-add-remove", add_and_remove_roots, 200, 64},
    {"roots-many", allocate_beside_roots, 200, 4 * KIB},
    {"roots-large", allocate_beside_roots, 1, 8 * MIB},
    {"disable-enable", disable_and_enable, 200000, 24},
    {"statistics", read_statistics, 200000, 1000000},
    {nullptr, nullptr, 0, 0},
};
