#include "diagnostics/dump_marking.h"

#include "collector/concurrent.h"
#include "weak/weak_maps.h"

constexpr int PREFETCH_DEPTH = 16;
// Each pass over the weak maps follows one link of a chain of entries. After this many, every
// value that is left is marked, which bounds the time.
constexpr int EXACT_WEAK_MAP_PASSES = 16;

struct marking {
  tine_visitor visitor;
  const struct interior_rule *interior;
  struct vector unscanned; // Of uintptr_t.
  bool is_sweeping, has_failed;
  unsigned weak_map_passes;
};

static inline void mark_target(tine_visitor *visitor, uintptr_t target, uintptr_t *) {
  struct marking *marking = (struct marking *)visitor;
  struct object object = dump_find_slot(target, marking->interior);
  if (!object.address || object_has(object, BITMAP_SCRATCH) ||
      !object_has(object, BITMAP_ALLOCATED) ||
      (marking->is_sweeping && object_has(object, BITMAP_OLD_UNMARKED)))
    return;
  bit_set(span_get_bitmap(BITMAP_SCRATCH, object.span), object.slot);
  if (!heap.infos[object.span].pointer_map) return;
  uintptr_t *entry = VECTOR_ADD(&marking->unscanned, uintptr_t);
  if (entry) *entry = object.address;
  marking->has_failed |= !entry;
}

// Objects wait in a short queue while their memory is fetched.
static void drain(struct marking *marking) {
  uintptr_t queue[PREFETCH_DEPTH];
  struct vector *stack = &marking->unscanned;
  for (size_t head = 0, tail = 0; !marking->has_failed && (head != tail || stack->count); head++) {
    while (stack->count && tail - head < PREFETCH_DEPTH) {
      uintptr_t address = ((const uintptr_t *)stack->items)[--stack->count];
      __builtin_prefetch((const void *)address);
      queue[tail++ % PREFETCH_DEPTH] = address;
    }
    struct object object = dump_find_slot(queue[head % PREFETCH_DEPTH], &any_interior);
    if (object.address) dump_visit(object, &marking->visitor, mark_target);
  }
}

static void record_source(tine_visitor *visitor, const struct root_source *source) {
  ((struct marking *)visitor)->interior = source->interior;
}

static void mark_object(struct object object, void *marking) {
  mark_target(marking, object.address, nullptr);
}

static bool is_marked(uintptr_t word) {
  struct object object = object_find_slot(word);
  return object.address ? object_has(object, BITMAP_SCRATCH) : !heap_contains(word);
}

static void mark_value(struct ephemeron entry, void *context) {
  struct marking *marking = context;
  if (marking->weak_map_passes > EXACT_WEAK_MAP_PASSES ||
      (is_marked(entry.holder) && is_marked(entry.key)))
    mark_target(&marking->visitor, entry.value, nullptr);
}

bool dump_mark_reachable(void) {
  if (!heap_map_bitmap(BITMAP_SCRATCH)) return false;
  struct marking marking = {.visitor = {.reference = mark_target},
                            .is_sweeping = concurrent_get_phase() == CYCLE_SWEEPING};
  roots_visit(&marking.visitor, record_source, false);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span)
    if (span_get_type(span)->permanent)
      span_each_object(span, BITMAP_ALLOCATED, mark_object, &marking);
  do {
    marking.interior = &heap_interior;
    drain(&marking);
    marking.interior = &any_interior;
    marking.weak_map_passes++;
    weak_maps_each_entry(mark_value, &marking);
  } while (marking.unscanned.count && !marking.has_failed);
  vector_free(&marking.unscanned);
  return !marking.has_failed;
}
