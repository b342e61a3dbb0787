#include "collector/relocation.h"

#include "collector/evacuation.h"
#include "trace/roots.h"
#include "weak/references.h"

struct pinner {
  tine_visitor visitor;
  bool pins_all; // The holder is copy-on-write shared, so even its exact references must stay as
                 // they are.
  bool on_stack;
};

static void pin(uintptr_t address) {
  struct object object = object_find(address);
  if (object.address && span_get_type(object.span)->movable && !span_is_cow_shared(object.span))
    bit_set(span_get_bitmap(BITMAP_SCRATCH, object.span), object.slot);
}

static void pin_unless_exact(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  const struct pinner *pinner = (const struct pinner *)visitor;
  // A trace function or a root tracer may report a slot that lies in some other object.
  struct object holder = slot ? object_find_slot((uintptr_t)slot) : (struct object){0};
  if (slot && !pinner->pins_all && !(holder.address && span_is_cow_shared(holder.span))) return;
  pin(target);
  // A loop may hold only the end of an array that the heap keeps alive.
  if (pinner->on_stack) pin(target - 1);
}

static void record_root_source(tine_visitor *visitor, const struct root_source *source) {
  ((struct pinner *)visitor)->on_stack = source->interior == &any_interior &&
                                         source->kind != ROOT_TRACER &&
                                         source->kind != ROOT_COLLECTOR;
}

static void visit_object(struct object object, void *visitor) {
  object_visit_references(object, visitor);
}

// An inherited span that has not been written refers only to inherited objects, which are
// copy-on-write shared.
static bool is_as_inherited(size_t span) {
  static const uint8_t clean[CARDS_PER_BLOCK];
  if (!span_is_inherited(span)) return false;
  for (size_t block = span; block < span + heap.spans[span].block_count; block++)
    if (heap.card_masks[MASKS_SINCE_FORK][block] ||
        memcmp(heap.cards + block * CARDS_PER_BLOCK, clean, sizeof clean) != 0)
      return false;
  return true;
}

void relocation_pin_ambiguous(void) {
  struct pinner pinner = {.visitor = {.reference = pin_unless_exact}};
  roots_visit(&pinner.visitor, record_root_source, false);
  pinner.on_stack = false;
  references_visit_pinned(&pinner.visitor);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    const struct object_type *type = span_get_type(span);
    pinner.pins_all = span_is_cow_shared(span);
    if (heap.infos[span].pointer_map && (type->ambiguous || type->trace || pinner.pins_all) &&
        !is_as_inherited(span))
      span_each_object(span, BITMAP_ALLOCATED, visit_object, &pinner);
  }
}

static inline uintptr_t forward(uintptr_t address) {
  return heap_contains(address) &&
                 bit_test(heap.blocks[BLOCKS_VACATING], block_from_address(address))
             ? evacuation_forward(address)
             : address;
}

// Adding the distance leaves a tag as it is.
static inline void update(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  (void)visitor;
  uintptr_t distance = forward(target) - target;
  if (distance && slot) *slot += distance;
}

static void skip_words(tine_visitor *visitor, struct range words) {
  (void)visitor, (void)words;
}

static void update_masked(size_t span, uint64_t pointer_map) {
  size_t slot_bytes = heap.infos[span].slot_bytes;
  for (size_t word = 0; word < span_count_bitmap_words(span); word++) {
    uintptr_t start = block_get_address(span) + word * 64 * slot_bytes;
    for (uint64_t slots = span_get_bitmap(BITMAP_ALLOCATED, span)[word]; slots;
         slots &= slots - 1) {
      uintptr_t *fields = (uintptr_t *)(start + find_lowest_bit(slots) * slot_bytes);
      for (uint64_t mask = pointer_map; mask; mask &= mask - 1)
        update(nullptr, fields[find_lowest_bit(mask)], &fields[find_lowest_bit(mask)]);
    }
  }
}

void relocation_update_references(void) {
  tine_visitor updater = {.reference = update, .words = skip_words};
  roots_visit(&updater, nullptr, false);
  references_forward_addresses(forward);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    pointer_map_bits pointer_map = heap.infos[span].pointer_map;
    if (!pointer_map || span_get_type(span)->ambiguous || span_is_cow_shared(span)) continue;
    if (pointer_map > 0)
      update_masked(span, (uint64_t)pointer_map);
    else
      span_each_object(span, BITMAP_ALLOCATED, visit_object, &updater);
  }
}
