// The heap's statistics in libgc's terms.
#include "libgc/hooks.h"

GC_word GC_non_gc_bytes;
GC_on_heap_resize_proc GC_on_heap_resize;

// As they stood after the last collection.
static struct {
  uint64_t allocated_bytes, freed_bytes;
  uint64_t reclaimed_bytes, previous_reclaimed_bytes;
} last_collection;

// The client may assign the variable, so it only follows the changes.
GC_word GC_get_non_gc_bytes(void) {
  static size_t counted_bytes;
  HOLD_HEAP_LOCK;
  size_t permanent_bytes = heap_get_permanent_bytes();
  GC_non_gc_bytes = saturating_subtract(GC_non_gc_bytes + permanent_bytes, counted_bytes);
  counted_bytes = permanent_bytes;
  return GC_non_gc_bytes;
}

void GC_set_non_gc_bytes(GC_word size_bytes) {
  HOLD_HEAP_LOCK;
  GC_get_non_gc_bytes();
  GC_non_gc_bytes = size_bytes;
}

void libgc_record_collection(void) {
  GC_get_non_gc_bytes();
  last_collection.allocated_bytes = threads_get_allocated_bytes();
  last_collection.freed_bytes = threads_get_freed_bytes();
  last_collection.previous_reclaimed_bytes = last_collection.reclaimed_bytes;
  last_collection.reclaimed_bytes =
      max_size(last_collection.reclaimed_bytes,
               saturating_subtract(last_collection.allocated_bytes,
                                   last_collection.freed_bytes + heap_get_used_bytes()));
}

// The heap is what is in use or resident, and any room that the program has asked for. These three
// take no lock, as in libgc, so a reader may see the statistics of slightly different moments.
READS_ANY_MEMORY size_t GC_get_heap_size(void) {
  if (!heap_has_started()) return 0;
  size_t requested_bytes = max_size(settings.initial_heap_bytes, scheduler_get_hinted_bytes());
  return max_size(heap_get_span_bytes() + heap_get_idle_bytes(),
                  max_size(requested_bytes, BLOCK_BYTES));
}

READS_ANY_MEMORY size_t GC_get_free_bytes(void) {
  return saturating_subtract(GC_get_heap_size(), heap_get_used_bytes());
}

READS_ANY_MEMORY size_t GC_get_unmapped_bytes(void) {
  return saturating_subtract(heap_get_peak_resident_bytes(), GC_get_heap_size());
}

READS_ANY_MEMORY FLATTEN size_t GC_get_total_bytes(void) {
  return max_size(threads_get_allocated_bytes(), last_collection.allocated_bytes);
}

READS_ANY_MEMORY FLATTEN size_t GC_get_bytes_since_gc(void) {
  return saturating_subtract(threads_get_allocated_bytes(), last_collection.allocated_bytes);
}

size_t GC_get_expl_freed_bytes_since_gc(void) {
  HOLD_HEAP_LOCK;
  return saturating_subtract(threads_get_freed_bytes(), last_collection.freed_bytes);
}

size_t GC_get_obtained_from_os_bytes(void) {
  HOLD_HEAP_LOCK;
  return max_size(GC_get_heap_size(), heap_get_mapped_bytes());
}

static struct GC_prof_stats_s read_metrics(void) {
  HOLD_HEAP_LOCK;
  size_t unmapped_bytes = GC_get_unmapped_bytes();
  return (struct GC_prof_stats_s){
      .heapsize_full = GC_get_heap_size() + unmapped_bytes,
      .free_bytes_full = GC_get_free_bytes() + unmapped_bytes,
      .unmapped_bytes = unmapped_bytes,
      .bytes_allocd_since_gc = GC_get_bytes_since_gc(),
      .allocd_bytes_before_gc = last_collection.allocated_bytes,
      .non_gc_bytes = GC_get_non_gc_bytes(),
      .gc_no = GC_gc_no,
      .markers_m1 = (GC_word)GC_parallel,
      .bytes_reclaimed_since_gc =
          last_collection.reclaimed_bytes - last_collection.previous_reclaimed_bytes,
      .reclaimed_bytes_before_gc = last_collection.previous_reclaimed_bytes,
      .expl_freed_bytes_since_gc = GC_get_expl_freed_bytes_since_gc(),
      .obtained_from_os_bytes = GC_get_obtained_from_os_bytes()};
}

FLATTEN size_t GC_get_prof_stats(struct GC_prof_stats_s *stats, size_t size_bytes) {
  struct GC_prof_stats_s all = read_metrics();
  if (LIKELY(size_bytes == sizeof all)) return *stats = all, sizeof all;
  size_t filled_bytes = min_size(size_bytes, sizeof all);
  memset(stats, 0xff, size_bytes); // Fields of a later libgc read as -1.
  memcpy(stats, &all, filled_bytes);
  return filled_bytes;
}

size_t GC_get_prof_stats_unsafe(struct GC_prof_stats_s *stats, size_t size_bytes)
    ALIAS_OF(GC_get_prof_stats);

void GC_get_heap_usage_safe(GC_word *heap_bytes, GC_word *free_bytes, GC_word *unmapped_bytes,
                            GC_word *bytes_since_gc, GC_word *total_bytes) {
  struct GC_prof_stats_s all = read_metrics();
  if (heap_bytes) *heap_bytes = all.heapsize_full - all.unmapped_bytes;
  if (free_bytes) *free_bytes = all.free_bytes_full - all.unmapped_bytes;
  if (unmapped_bytes) *unmapped_bytes = all.unmapped_bytes;
  if (bytes_since_gc) *bytes_since_gc = all.bytes_allocd_since_gc;
  if (total_bytes) *total_bytes = all.allocd_bytes_before_gc + all.bytes_allocd_since_gc;
}

size_t GC_get_memory_use(void) {
  HOLD_HEAP_LOCK;
  return heap_get_span_bytes();
}

size_t GC_get_size_map_at(int size_bytes) {
  if (size_bytes < 0 || size_bytes > LIBGC_MAX_SMALL_BYTES) return SIZE_MAX;
  return size_class_get_bytes(size_class_from_bytes(libgc_pad_size((size_t)size_bytes)));
}

void GC_incr_bytes_allocd(size_t size_bytes) {
  HOLD_HEAP_LOCK;
  struct thread *thread = runtime_attach_thread();
  if (thread) thread_record_allocated(thread, size_bytes);
}

void GC_incr_bytes_freed(size_t size_bytes) {
  HOLD_HEAP_LOCK;
  struct thread *thread = runtime_attach_thread();
  if (thread) thread_record_freed(thread, size_bytes);
}

LOCKED_ACCESSORS(GC_on_heap_resize_proc, on_heap_resize, GC_on_heap_resize)

void libgc_notify_heap_size(void) {
  static size_t notified_bytes;
  if (LIKELY(!GC_on_heap_resize)) return;
  size_t size_bytes = GC_get_heap_size();
  if (size_bytes != notified_bytes) GC_on_heap_resize(notified_bytes = size_bytes);
}

static uint64_t full_total_ns;

static void time_full_collection(const struct event *event) {
  if (event_is_old_collection(event)) full_total_ns += event->duration_ns;
}

void GC_start_performance_measurement(void) {
  static struct event_listener listener;
  HOLD_HEAP_LOCK;
  if (listener.on_event) return;
  listener.on_event = time_full_collection;
  events_listen(&listener);
}

unsigned long GC_get_full_gc_total_time(void) {
  HOLD_HEAP_LOCK;
  return full_total_ns / MILLISECOND_NS;
}
