// max-heap, which bounds objects and buffers together.
#include "ruby/module.h"

constexpr size_t RESERVE_BYTES = 2 * MIB;

static size_t configured_limit_bytes; // Zero unless the reserve is open.

void ruby_open_reserve(size_t request_bytes) {
  allocate_record_failure(request_bytes);
  if (configured_limit_bytes || !settings.max_heap_bytes) return;
  configured_limit_bytes = settings.max_heap_bytes;
  settings.max_heap_bytes += RESERVE_BYTES;
  scheduler_update();
}

void ruby_close_reserve_if_unused(void) {
  if (!configured_limit_bytes ||
      heap.span_bytes + ruby_get_buffer_bytes() + RESERVE_BYTES > configured_limit_bytes)
    return;
  settings.max_heap_bytes = configured_limit_bytes;
  configured_limit_bytes = 0;
}

static bool has_room(size_t request_bytes) {
  return !settings.max_heap_bytes ||
         request_bytes <= saturating_subtract(settings.max_heap_bytes,
                                              heap.used_bytes + ruby_get_buffer_bytes());
}

bool ruby_make_room(size_t request_bytes) {
  if (has_room(request_bytes) || !ruby_collector.is_ready || rb_memerror_reentered()) return true;
  scheduler_collect_minor(CAUSE_ALLOCATION);
  if (!has_room(request_bytes + settings.max_heap_bytes / 64))
    scheduler_collect_full(CAUSE_OUT_OF_MEMORY, false);
  if (has_room(request_bytes)) return true;
  ruby_open_reserve(request_bytes);
  return false;
}
