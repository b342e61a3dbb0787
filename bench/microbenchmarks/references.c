// Finalizers and weak links. A stale word may keep a few objects alive, so most must die, not all.
#include "microbenchmark.h"

static size_t finalized_count;
static void **links; // From malloc, where the collector does not look.

static void count_finalized(void *object, void *data) {
  do_not_optimize(object), do_not_optimize(data);
  finalized_count++;
}

static void set_finalizer(void *object, void (*finalizer)(void *, void *)) {
  GC_register_finalizer_no_order(object, finalizer, nullptr, nullptr, nullptr);
}

static void **allocate_finalizable_objects(size_t count, size_t size_bytes) {
  void **objects = allocate_live_objects(count, size_bytes);
  for (size_t i = 0; i < count; i++) set_finalizer(objects[i], count_finalized);
  return objects;
}

static void run_finalizers(size_t count) {
  GC_gcollect();
  GC_invoke_finalizers();
  require(finalized_count > count / 10 * 9, "the finalizers run");
}

static void finalize_incrementally(size_t count, size_t size_bytes) {
  for (size_t i = 0; i < count; i++)
    set_finalizer(require_allocated(GC_malloc(size_bytes)), count_finalized);
  run_finalizers(count);
}

static void finalize_together(size_t count, size_t size_bytes) {
  do_not_optimize(
      memset(allocate_finalizable_objects(count, size_bytes), 0, count * sizeof(void *)));
  run_finalizers(count);
}

static void cancel_finalizers(size_t count, size_t size_bytes) {
  void **objects = allocate_finalizable_objects(count, size_bytes);
  for (size_t i = 0; i < count; i++) set_finalizer(objects[i], nullptr);
}

static void time_garbage(size_t count) {
  restart_clock();
  for (size_t i = 0; i < count; i++) require_allocated(GC_malloc(56));
}

static void allocate_beside_finalizers(size_t count, size_t size_bytes) {
  allocate_finalizable_objects(count, size_bytes);
  time_garbage(10 * count);
}

static void link_weakly(void **objects, size_t count) {
  links = require_allocated(malloc(count * sizeof *links));
  for (size_t i = 0; i < count; i++) {
    links[i] = objects[i];
    GC_general_register_disappearing_link(&links[i], objects[i]);
  }
}

static void clear_links(size_t count, size_t size_bytes) {
  void **objects = allocate_live_objects(count, size_bytes);
  link_weakly(objects, count);
  do_not_optimize(memset(objects, 0, count * sizeof *objects));
  GC_gcollect();
  size_t cleared_count = 0;
  for (size_t i = 0; i < count; i++) cleared_count += !links[i];
  require(cleared_count > count / 10 * 9, "the links are cleared");
}

static void remove_links(size_t count, size_t size_bytes) {
  link_weakly(allocate_live_objects(count, size_bytes), count);
  for (size_t i = 0; i < count; i++) GC_unregister_disappearing_link(&links[i]);
}

static void allocate_beside_links(size_t count, size_t size_bytes) {
  link_weakly(allocate_live_objects(count, size_bytes), count);
  time_garbage(10 * count);
}

const struct microbenchmark reference_cases[] = {
    {"finalizers-stream", finalize_incrementally, 100000, 24},
    {"finalizers-together", finalize_together, 100000, 24},
    {"finalizers-cancel", cancel_finalizers, 100000, 24},
    {"finalizers-live", allocate_beside_finalizers, 100000, 24},
    {"links-clear", clear_links, 100000, 24},
    {"links-remove", remove_links, 100000, 24},
    {"links-live", allocate_beside_links, 100000, 24},
    {nullptr, nullptr, 0, 0},
};
