// tine.h: roots.
#include "runtime/embedder.h"

static struct range make_range(const void *start, size_t size_bytes) {
  return (struct range){(uintptr_t)start, (uintptr_t)start + size_bytes};
}

bool tine_add_roots(const void *start, size_t size_bytes) {
  struct range range = make_range(start, size_bytes);
  if (range.end < range.start || (!start && size_bytes))
    return report_error("%zu bytes at %p is not a range of memory", size_bytes, start);
  HOLD_HEAP_LOCK;
  return roots_add_range(range) || report_error("out of memory while adding roots");
}

void tine_remove_roots(const void *start, size_t size_bytes) {
  HOLD_HEAP_LOCK;
  roots_remove_ranges(make_range(start, size_bytes));
}

bool tine_add_root_tracer(const char *name, tine_trace_fn trace, void *context) {
  if (!name || !trace) return report_error("a root tracer needs a name and a function");
  HOLD_HEAP_LOCK;
  return roots_add_tracer(name, trace, context) || report_error("out of memory while adding roots");
}

void tine_remove_root_tracer(tine_trace_fn trace, void *context) {
  HOLD_HEAP_LOCK;
  roots_remove_tracer(trace, context);
}
