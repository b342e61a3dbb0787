// Allocating, freeing, resizing, and asking about objects.
#include "microbenchmark.h"

static void allocate(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) *(char *)require_allocated(GC_malloc(size_bytes)) = 1;
}

static void allocate_data(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) *(char *)require_allocated(GC_malloc_atomic(size_bytes)) = 1;
}

static void allocate_and_fill(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    do_not_optimize(memset(require_allocated(GC_malloc_atomic(size_bytes)), 1, size_bytes));
}

static void allocate_mixed(size_t count, size_t max_bytes) {
  enum { KEPT = 1000 };
  void **objects = allocate_live_objects(KEPT, 1);
  for (size_t i = 0; i < count; i++)
    objects[i % KEPT] = require_allocated(GC_malloc(1 + permute_index(i, max_bytes)));
}

static void allocate_and_keep(size_t count, size_t size_bytes) {
  allocate_live_objects(count, size_bytes);
}

static void free_at_once(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++) GC_free(require_allocated(GC_malloc(size_bytes)));
}

static void free_in_batches(size_t count, size_t size_bytes) {
  enum { BATCH = 1000 };
  for (size_t done = 0; done < count; done += BATCH) {
    void **objects = allocate_live_objects(BATCH, size_bytes);
    for (size_t i = 0; i < BATCH; i++) GC_free(objects[i]);
    GC_free(objects);
  }
}

static void free_scattered(size_t count, size_t size_bytes) {
  void **objects = allocate_live_objects(count, size_bytes);
  restart_clock();
  for (size_t i = 0; i < count; i++) {
    void **slot = &objects[permute_index(i, count)];
    GC_free(*slot);
    *slot = require_allocated(GC_malloc(size_bytes));
  }
}

static void resize_by_steps(size_t count, size_t step_bytes) {
  char *buffer = nullptr;
  for (size_t i = 1; i <= count; i++) {
    buffer = require_allocated(GC_realloc(buffer, i * step_bytes));
    buffer[i * step_bytes - 1] = 1;
  }
}

static void resize_by_doubling(size_t count, size_t final_bytes) {
  for (size_t i = 0; i < count; i++) {
    char *buffer = nullptr;
    for (size_t size_bytes = 16; size_bytes <= final_bytes; size_bytes *= 2) {
      buffer = require_allocated(GC_realloc(buffer, size_bytes));
      memset(buffer + size_bytes / 2, 1, size_bytes / 2);
    }
  }
}

static void shrink(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    require_allocated(GC_realloc(GC_malloc(size_bytes), size_bytes / 8));
}

enum { QUERIED = 10000 };

static void find_start(size_t count, size_t size_bytes) {
  void **objects = allocate_live_objects(QUERIED, size_bytes);
  restart_clock();
  for (size_t i = 0; i < count; i++) {
    char *object = objects[i % QUERIED];
    require(GC_base(object + size_bytes / 2) == object, "an inner address leads to its object");
  }
}

static void find_size(size_t count, size_t size_bytes) {
  void **objects = allocate_live_objects(QUERIED, size_bytes);
  restart_clock();
  for (size_t i = 0; i < count; i++)
    require(GC_size(objects[i % QUERIED]) >= size_bytes, "an object has the size asked for");
}

const struct microbenchmark allocation_cases[] = {
    {"allocate-8", allocate, 1000000, 8},
    {"allocate-64", allocate, 500000, 64},
    {"allocate-256", allocate, 200000, 256},
    {"allocate-1k", allocate, 50000, KIB},
    {"allocate-4k", allocate, 20000, 4 * KIB},
    {"allocate-16k", allocate, 5000, 16 * KIB},
    {"allocate-64k", allocate, 2000, 64 * KIB},
    {"allocate-1m", allocate, 200, MIB},
    {"allocate-32m", allocate, 5, 32 * MIB},
    {"allocate-1g", allocate, 1, GIB},
    {"allocate-mixed", allocate_mixed, 20000, 8 * KIB},
    {"data-8", allocate_data, 1000000, 8},
    {"data-256", allocate_data, 200000, 256},
    {"data-4k", allocate_data, 20000, 4 * KIB},
    {"data-64k", allocate_data, 10000, 64 * KIB},
    {"data-1m", allocate_data, 2000, MIB},
    {"data-32m", allocate_data, 100, 32 * MIB},
    {"data-1g", allocate_data, 2, GIB},
    {"fill-64k", allocate_and_fill, 2000, 64 * KIB},
    {"fill-1m", allocate_and_fill, 200, MIB},
    {"fill-32m", allocate_and_fill, 3, 32 * MIB},
    {"keep-32", allocate_and_keep, 300000, 32},
    {"keep-4k", allocate_and_keep, 5000, 4 * KIB},
    {"keep-100k", allocate_and_keep, 300, 100 * KIB},
    {"free-32", free_at_once, 500000, 32},
    {"free-4k", free_at_once, 50000, 4 * KIB},
    {"free-64k", free_at_once, 5000, 64 * KIB},
    {"free-1m", free_at_once, 300, MIB},
    {"free-batches", free_in_batches, 300000, 48},
    {"free-scattered", free_scattered, 100000, 48},
    {"free-scattered-20k", free_scattered, 1000, 20 * KIB},
    {"resize-steps-8", resize_by_steps, 20000, 8},
    {"resize-steps-4k", resize_by_steps, 100, 4 * KIB},
    {"resize-double-4k", resize_by_doubling, 10000, 4 * KIB},
    {"resize-double-16m", resize_by_doubling, 2, 16 * MIB},
    {"resize-shrink", shrink, 20000, 4 * KIB},
    {"object-start", find_start, 1000000, 48},
    {"object-start-20k", find_start, 1000000, 20 * KIB},
    {"object-size", find_size, 1000000, 48},
    {nullptr, nullptr, 0, 0},
};
