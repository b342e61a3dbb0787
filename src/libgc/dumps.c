// Listings of the heap, for a person to read.
#include "libgc/kinds.h"
#include "libgc/messages.h"

static void print_span(const struct span_summary *summary) {
  GC_printf("%p-%p  %zu of %zu slots of %zu bytes  %s\n", (void *)summary->range.start,
            (void *)summary->range.end, summary->allocated_count, summary->slot_count,
            summary->slot_bytes, summary->type->name);
}

void GC_dump_regions(void) {
  libgc_start();
  HOLD_HEAP_LOCK;
  heap_each_span(print_span);
}

void GC_dump_named(const char *name) {
  HOLD_HEAP_LOCK;
  name ? GC_printf("dump: %s\n", name) : GC_printf("dump: after collection %lu\n", GC_get_gc_no());
  GC_dump_regions();
  libgc_print_summary();
}

void GC_dump(void) {
  GC_dump_named(nullptr);
}

static void print_finalizable(uintptr_t object) {
  GC_printf("  %p\n", (void *)object);
}

static void print_link(uintptr_t link, uintptr_t target) {
  GC_printf("  %p -> %p\n", (void *)link, (void *)target);
}

void GC_dump_finalization(void) {
  HOLD_HEAP_LOCK;
  GC_printf("disappearing links:\n");
  weak_links_each(LINK_BEFORE_FINALIZERS, print_link);
  GC_printf("long links:\n");
  weak_links_each(LINK_AFTER_FINALIZERS, print_link);
  GC_printf("objects with finalizers:\n");
  finalizers_each_registered(print_finalizable);
}

static void print_free_slot(uintptr_t address) {
  GC_printf("free: %p\n", (void *)address);
}

// There are no lists, so this shows the free slots that would be on one.
void GC_print_free_list(int kind, size_t granules) {
  const struct object_type *type = libgc_get_kind_type(kind);
  if (granules > MAX_SLOT_BYTES / GRANULE_BYTES || !runtime_attach_thread()) return;
  HOLD_HEAP_LOCK;
  heap_each_free_slot(type, granules * GRANULE_BYTES, print_free_slot);
}

static bool dumps_heap_state, dumps_address_map;

static void print_mapping(const char *line) {
  GC_err_printf("%s\n", line);
}

static void dump_after_collection(const struct event *event) {
  if (!event_is_old_collection(event)) return;
  if (dumps_heap_state) GC_dump();
  if (dumps_address_map) text_output_each_mapping(print_mapping);
}

void libgc_dump_at_collections(bool heap_state, bool address_map) {
  static struct event_listener listener = {.on_event = dump_after_collection};
  dumps_heap_state = heap_state, dumps_address_map = address_map;
  events_listen(&listener);
}
