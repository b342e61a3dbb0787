// Root ranges, and what a client pushes during a collection.
#include "libgc/kinds.h"

static struct range make_range(void *start, void *end) {
  return (struct range){(uintptr_t)start, (uintptr_t)end};
}

void GC_add_roots(void *start, void *end) {
  HOLD_HEAP_LOCK;
  if (!roots_add_range(make_range(start, end))) report_fatal("GC_add_roots: out of memory");
}

void GC_remove_roots(void *start, void *end) {
  HOLD_HEAP_LOCK;
  roots_remove_ranges(make_range(start, end));
}

void GC_clear_roots(void) {
  HOLD_HEAP_LOCK;
  roots_remove_all_ranges();
}

void GC_exclude_static_roots(void *start, void *end) {
  HOLD_HEAP_LOCK;
  if (!roots_exclude(make_range(start, end)))
    report_fatal("GC_exclude_static_roots: out of memory");
}

void GC_clear_exclusion_table(void) {
  HOLD_HEAP_LOCK;
  roots_clear_exclusions();
}

static GC_has_static_roots_func has_static_roots;

static bool is_static_root(const char *path, struct range data) {
  return !GC_no_dls &&
         (!has_static_roots || has_static_roots(path, (void *)data.start, data.end - data.start));
}

// libgc finds the program's data in the list of loaded modules, so GC_no_dls excludes that too.
void libgc_apply_static_roots(void) {
  roots_scan_libraries(!GC_no_dls);
  embedder.scans_data = GC_no_dls || has_static_roots ? is_static_root : nullptr;
}

void GC_register_has_static_roots_callback(GC_has_static_roots_func callback) {
  HOLD_HEAP_LOCK;
  has_static_roots = callback;
  libgc_apply_static_roots();
}

// libgc calls a root temporary if it finds it anew at each collection.
int GC_is_tmp_root(void *address) {
  HOLD_HEAP_LOCK;
  return !GC_no_dls && address_is_static_data((uintptr_t)address);
}

void *GC_clear_stack(void *result) {
  stacks_clear_stale_words();
  return result;
}

static void push(struct range range, bool as_stack) {
  // By the time that a mark procedure runs, the roots may have been visited.
  libgc_procedure_visitor ? visit_words(libgc_procedure_visitor, range)
                          : roots_push(range, as_stack);
}

void GC_push_all(void *start, void *end) {
  push(make_range(start, end), false);
}

void GC_push_all_eager(void *start, void *end) {
  push(make_range(start, end), true);
}

// No one tracks writes to such a range, so all of it counts.
void GC_push_conditional(void *start, void *end, int) {
  GC_push_all(start, end);
}

// They are roots whatever the client does.
void GC_push_finalizer_structures(void) {}
