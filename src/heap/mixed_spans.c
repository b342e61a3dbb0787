#include "heap/mixed_spans.h"

#include <string.h>

constexpr uint32_t UNMIXED_TYPE_COUNT = 64;
// A type leaves its host at about 1% of the samples. By chance alone, one of 1,000 equally frequent
// types would do so once in a million epochs.
constexpr uint32_t EPOCH_SAMPLES = 1024;
constexpr uint32_t FREQUENT_SAMPLES = 12;
constexpr unsigned HOST_FLAGS = TINE_TYPE_MOVABLE | TINE_TYPE_UNZEROED | TINE_TYPE_NO_BARRIER;

// Indexed by write tracking, TINE_TYPE_MOVABLE, TINE_TYPE_UNZEROED, and having `trace` and
// `on_death`.
static const struct object_type *hosts[TRACK_NEVER + 1][2][2][2][2];
static bool has_any_host;

static void trace_by_slot_type(void *object, tine_visitor *visitor, void *) {
  const struct object_type *type = object_get_type(object_find_slot((uintptr_t)object));
  if (!type->is_host) type->trace(object, visitor, type->context);
}

static void notify_by_slot_type(void *object, void *) {
  const struct object_type *type = object_get_type(object_find_slot((uintptr_t)object));
  if (!type->is_host) type->on_death(object, type->context);
}

static void clear_slot_types(uintptr_t start, size_t, uint64_t slots) {
  struct object first = object_find_slot(start);
  while (slots) {
    struct bit_run run = take_bit_run(&slots);
    memset((void *)(span_get_slot_types(first.span) + first.slot + run.first), 0,
           run.count * sizeof *heap.slot_types);
  }
}

static const struct object_type *define_host(const tine_layout *layout) {
  if (!heap_map_table((const void *)heap.slot_types)) return nullptr;
  struct object_type *host =
      type_define(&(tine_layout){.name = "mixed",
                                 .element_bytes = 1,
                                 .flags = layout->flags,
                                 .trace = layout->trace ? trace_by_slot_type : nullptr,
                                 .on_death = layout->on_death ? notify_by_slot_type : nullptr},
                  nullptr);
  if (!host) return nullptr;
  host->tracking = type_choose_write_tracking(layout);
  host->on_deaths = clear_slot_types;
  host->is_host = has_any_host = true;
  return host;
}

const struct object_type *mixed_spans_choose_host(const tine_layout *layout) {
  ASSERT_HEAP_LOCKED();
  if (types.count < UNMIXED_TYPE_COUNT || layout->flags & ~HOST_FLAGS) return nullptr;
  const struct object_type **host =
      &hosts[type_choose_write_tracking(layout)][(layout->flags & TINE_TYPE_MOVABLE) != 0]
            [(layout->flags & TINE_TYPE_UNZEROED) != 0][layout->trace != nullptr]
            [layout->on_death != nullptr];
  if (!*host) *host = define_host(layout);
  return *host;
}

bool mixed_spans_exist(void) {
  return has_any_host;
}

void mixed_spans_record_sample(struct object_type *type) {
  ASSERT_HEAP_LOCKED();
  static uint32_t total_count;
  uint32_t epoch = total_count++ / EPOCH_SAMPLES;
  if (type->sample_epoch != epoch) type->sample_count = 0;
  type->sample_epoch = epoch;
  // If memory has run out, the next sample tries again.
  if (++type->sample_count >= FREQUENT_SAMPLES && type->host) (void)type_create_pools(type);
}
