// Requesting and deferring collections, and sizing the heap.
#include <stdlib.h>

#include "libgc/hooks.h"

static int never_stop(void) {
  return 0;
}

static GC_stop_func default_stop = never_stop;
static int is_automatic_disabled, unmaps_on_request;
static size_t min_bytes_between_collections = 1;
static bool incremental;

LOCKED_ACCESSORS(GC_stop_func, stop_func, default_stop)
LOCKED_ACCESSORS(int, disable_automatic_collection, is_automatic_disabled)
LOCKED_ACCESSORS(int, force_unmap_on_gcollect, unmaps_on_request)
LOCKED_ACCESSORS(size_t, min_bytes_allocd, min_bytes_between_collections)

bool libgc_defers_collection(void) {
  return is_automatic_disabled ||
         (min_bytes_between_collections > 1 &&
          GC_get_bytes_since_gc() < min_bytes_between_collections) ||
         default_stop();
}

// Before a requested collection, so that it can free their objects.
static void run_due_finalizers(void) {
  if (!GC_should_invoke_finalizers()) return;
  libgc_attach_thread();
  scheduler_run_deferred_work();
}

// A collection that has begun is not abandoned, so the function is asked just once.
int GC_try_to_collect(GC_stop_func stop) {
  libgc_start();
  run_due_finalizers();
  lock_heap();
  bool proceeds = scheduler_may_collect() && !(stop ? stop : default_stop)(),
       unmaps = unmaps_on_request;
  unlock_heap();
  if (proceeds) request_full_collection(unmaps);
  return proceeds;
}

void GC_gcollect(void) {
  GC_try_to_collect(nullptr);
}

void GC_gcollect_and_unmap(void) {
  run_due_finalizers();
  request_full_collection(true);
}

void GC_disable(void) {
  HOLD_HEAP_LOCK;
  GC_dont_gc++;
}

void GC_enable(void) {
  HOLD_HEAP_LOCK;
  GC_dont_gc--;
}

int GC_is_disabled(void) {
  return LOAD_RELAXED(GC_dont_gc) != 0;
}

void GC_enable_incremental(void) {
  libgc_start();
  HOLD_HEAP_LOCK;
  if (secure_getenv("GC_DISABLE_INCREMENTAL") || GC_find_leak) return;
  STORE_RELAXED(incremental, true);
  if (types_can_mark_concurrently()) libgc_set_option("mode", "concurrent");
}

int GC_is_incremental_mode(void) {
  return LOAD_RELAXED(incremental);
}

// Tracking writes raises no signal and fails no system call.
int GC_incremental_protection_needs(void) {
  return GC_PROTECTS_NONE;
}

static void begin_collection(void) {
  if (incremental) scheduler_begin_major(CAUSE_REQUEST);
}

void GC_start_incremental_collection(void) {
  request_run(begin_collection);
}

static void collect_a_little(void) {
  if (!scheduler_is_in_cycle()) return scheduler_collect_if_due(0);
  scheduler_advance_cycle();
}

int GC_collect_a_little(void) {
  request_run(collect_a_little);
  HOLD_HEAP_LOCK;
  return scheduler_is_in_cycle() && scheduler_may_collect();
}

int GC_expand_hp(size_t size_bytes) {
  libgc_start();
  HOLD_HEAP_LOCK;
  if (size_bytes > saturating_subtract(heap_get_limit_bytes(), GC_get_heap_size())) return 0;
  scheduler_hint_heap_size(GC_get_heap_size() + size_bytes);
  return 1;
}

void GC_set_max_heap_size(GC_word size_bytes) {
  HOLD_HEAP_LOCK;
  if (size_bytes && size_bytes < settings.initial_heap_bytes)
    libgc_set_option("initial-heap", "auto");
  libgc_set_option("max-heap", "%zu", size_bytes > SIZE_MAX / 16 ? 0 : (size_t)size_bytes);
}
