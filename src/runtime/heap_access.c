#include "runtime/heap_access.h"

#include "platform/modules.h"

void heap_set_executable(bool is_executable) {
  HOLD_HEAP_LOCK;
  if (!heap_has_started()) heap.executable = is_executable;
}

bool heap_is_executable(void) {
  return heap.executable;
}

struct data_query {
  uintptr_t address;
  bool is_found;
};

static void match_module_data(const struct module_data *data, void *context) {
  struct data_query *query = context;
  query->is_found |= range_contains(data->range, query->address);
}

static void search_modules(void *query) {
  modules_each_data(match_module_data, query);
}

bool address_is_static_data(uintptr_t address) {
  ASSERT_HEAP_LOCKED();
  struct data_query query = {.address = address};
  modules_run_with_loader_locked(search_modules, &query);
  return query.is_found;
}

void heap_each_span(void (*visit)(const struct span_summary *summary)) {
  ASSERT_HEAP_LOCKED();
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    const struct span *state = &heap.spans[span];
    const uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span);
    visit(&(struct span_summary){.range = block_get_range(span, span + state->block_count),
                                 .type = span_get_type(span),
                                 .slot_bytes = heap.infos[span].slot_bytes,
                                 .slot_count = state->slot_count,
                                 .allocated_count = bits_count(allocated, 0, state->slot_count)});
  }
}

void heap_each_free_slot(const struct object_type *type, size_t size_bytes,
                         void (*visit)(uintptr_t address)) {
  ASSERT_HEAP_LOCKED();
  const struct pool *pool = type_get_pool(type, size_bytes);
  if (pool->allocator < current_thread->allocators.allocators.count)
    allocator_flush_freed(allocator_get(&current_thread->allocators, pool->allocator));
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (heap.spans[span].pool != pool) continue;
    for (size_t slot = 0; slot < heap.spans[span].slot_count; slot++) {
      struct object object = object_from_slot(span, slot);
      if (!object_has(object, BITMAP_ALLOCATED)) visit(object.address);
    }
  }
}
