// The heap as a front end sees it: its sizes, its objects' types, and listings of its spans.
//
// A front end names no span, block or side bitmap, so those can change without it. None of these
// needs the heap lock unless a comment says so; without it, a size may be slightly stale.
#pragma once

#include "heap/card_table.h"
#include "heap/span.h"
#include "mutator/world.h"

// All addresses that the heap may ever use.
static inline struct range heap_get_address_range(void) {
  return (struct range){heap.base, heap.base + heap.capacity_bytes};
}

static inline size_t heap_get_capacity_bytes(void) {
  return heap.capacity_bytes;
}

// See struct heap for what each size counts.
READS_ANY_MEMORY static inline size_t heap_get_used_bytes(void) {
  return LOAD_RELAXED(heap.used_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_permanent_bytes(void) {
  return LOAD_RELAXED(heap.permanent_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_span_bytes(void) {
  return LOAD_RELAXED(heap.span_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_idle_bytes(void) {
  return LOAD_RELAXED(heap.idle_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_resident_bytes(void) {
  return LOAD_RELAXED(heap.resident_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_peak_resident_bytes(void) {
  return LOAD_RELAXED(heap.peak_resident_bytes);
}

READS_ANY_MEMORY static inline size_t heap_get_mapped_bytes(void) {
  return LOAD_RELAXED(heap.block_count) * BLOCK_BYTES;
}

// Whether objects may hold machine code. Setting it has no effect once the heap has started.
void heap_set_executable(bool is_executable);
bool heap_is_executable(void);

// The collector must have started.
static inline const struct object_type *type_get_builtin(enum builtin_type type) {
  return types.builtin[type];
}

// The type and slot size of the span that covers an address. Null and zero if no span does.
struct slot_class {
  const struct object_type *type;
  size_t slot_bytes;
};

static inline struct slot_class address_get_slot_class(uintptr_t address) {
  size_t span = span_from_address(address);
  return span ? (struct slot_class){span_get_type(span), heap.infos[span].slot_bytes}
              : (struct slot_class){};
}

static inline bool address_is_in_span(uintptr_t address) {
  return span_from_address(address) != 0;
}

// Under the heap lock: whether the address is in the writable data of a loaded module.
bool address_is_static_data(uintptr_t address);

// Whether a reference that is stored in the heap or in static data keeps its target alive when it
// points `offset` bytes into that target.
static inline bool interior_is_valid_in_heap(size_t offset) {
  return interior_is_valid(&heap_interior, offset);
}

// Records that a table refers to the live object at `address` without keeping it alive, so that an
// explicit free does not reuse its slot before the next collection.
static inline void object_record_weak_referent(uintptr_t address) {
  span_record_weakly_known(address);
}

// The write barrier for all of the object that covers `address`, if there is one.
static inline void object_mark_dirty(uintptr_t address) {
  defer_stops();
  struct object object = object_find(address);
  if (object.address) {
    // A trace function visits its whole object for any one card.
    size_t size_bytes = object_get_type(object)->trace ? 1 : object.size_bytes;
    card_table_mark((struct range){object.address, object.address + size_bytes});
  }
  allow_stops();
}

struct span_summary {
  struct range range;
  const struct object_type *type;
  size_t slot_bytes, slot_count, allocated_count;
};

// Under the heap lock. Both visit in address order.
void heap_each_span(void (*visit)(const struct span_summary *summary));

// The free slots that could hold an object of this type and size, up to MAX_SLOT_BYTES. The calling
// thread must be attached, and the objects that it has freed explicitly are included.
void heap_each_free_slot(const struct object_type *type, size_t size_bytes,
                         void (*visit)(uintptr_t address));
