#include "runtime/type_access.h"

#include <string.h>

#include "heap/dirty_pages.h"
#include "heap/mixed_spans.h"
#include "mutator/heap_lock.h"
#include "runtime/scheduler/scheduler.h"
#include "support/settings.h"

static struct object_type *add_type(const tine_layout *layout, bool is_mixable) {
  ASSERT_HEAP_LOCKED();
  bool had_barrier = types.any_has_barrier;
  struct object_type *type =
      type_define(layout, is_mixable ? mixed_spans_choose_host(layout) : nullptr);
  if (!had_barrier && types.any_has_barrier) scheduler_update();
  return type;
}

const struct object_type *types_add(const tine_layout *layout) {
  return add_type(layout, false);
}

const struct object_type *types_add_mixable(const tine_layout *layout) {
  return add_type(layout, true);
}

bool types_require_pools(const struct object_type *type) {
  HOLD_HEAP_LOCK;
  return !type->host || type_create_pools((struct object_type *)type);
}

static bool is_same_struct(const struct object_type *type, const tine_layout *layout) {
  return type->is_struct && type->movable == (layout->flags == TINE_TYPE_MOVABLE) &&
         type->public.size_bytes == layout->size_bytes &&
         type->named_count == layout->reference_count && strcmp(type->name, layout->name) == 0 &&
         memcmp(type->named_offsets, layout->references, type->named_count * sizeof(size_t)) == 0;
}

const struct object_type *types_intern_struct(const tine_layout *layout) {
  for (const struct object_type *existing = types.newest; existing; existing = existing->next)
    if (is_same_struct(existing, layout)) return existing;
  struct object_type *type = add_type(layout, true);
  if (type) type->is_struct = true;
  return type;
}

bool types_can_mark_concurrently(void) {
  return settings.generational && dirty_pages_can_track();
}
