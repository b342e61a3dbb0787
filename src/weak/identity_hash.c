#include "weak/identity_hash.h"

#include "mutator/heap_lock.h"
#include "mutator/world.h"
#include "support/table.h"

// An entry's flags are the hash.
static struct table moved = TABLE_OF(struct table_entry);

// Without the bitmap, any object may have been hashed.
static enum { NOTHING_HASHED, HASHED_BY_BITMAP, ALL_HASHED } hash_tracking;

static uint32_t hash_address(uintptr_t address) {
  uint64_t mixed = address * 0x9e3779b97f4a7c15;
  return (uint32_t)((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32);
}

static NOINLINE void start_recording(void) {
  HOLD_HEAP_LOCK;
  if (hash_tracking == NOTHING_HASHED)
    STORE_RELEASE(hash_tracking, heap_map_bitmap(BITMAP_HASHED) ? HASHED_BY_BITMAP : ALL_HASHED);
}

static uint32_t hash_object(uintptr_t object) {
  const struct table_entry *entry = table_count(&moved) ? table_find(&moved, object) : nullptr;
  return entry ? entry->flags : hash_address(object);
}

uint32_t identity_get_hash(uintptr_t address) {
  struct object object = current_thread ? object_find_slot(address) : (struct object){0};
  if (!object.address) return hash_address(address);
  if (!span_get_type(object.span)->movable) return hash_address(object.address);
  if (UNLIKELY(LOAD_ACQUIRE(hash_tracking) == NOTHING_HASHED)) start_recording();
  defer_stops();
  if (hash_tracking == HASHED_BY_BITMAP)
    bit_set_atomically(span_get_bitmap(BITMAP_HASHED, object.span), object.slot);
  uint32_t hash = hash_object(object.address);
  __asm__ volatile("" : : "r"(address)); // It has kept the object in place so far.
  allow_stops();
  return hash;
}

bool identity_move(struct object from, struct object to) {
  if (hash_tracking == NOTHING_HASHED ||
      (hash_tracking == HASHED_BY_BITMAP && !object_has(from, BITMAP_HASHED)))
    return true;
  uint32_t hash = hash_object(from.address);
  struct table_entry *entry = table_find(&moved, to.address);
  if (!entry) entry = table_add(&moved, to.address);
  if (!entry) return false;
  entry->flags = hash;
  if ((entry = table_find(&moved, from.address))) table_remove(&moved, entry);
  if (hash_tracking == HASHED_BY_BITMAP) bit_set(span_get_bitmap(BITMAP_HASHED, to.span), to.slot);
  return true;
}

void identity_clear_dead_bits(size_t span) {
  if (hash_tracking != HASHED_BY_BITMAP) return;
  uint64_t *hashed = span_get_bitmap(BITMAP_HASHED, span);
  const uint64_t *allocated = span_get_bitmap(BITMAP_ALLOCATED, span);
  for (size_t word = 0; word < BITMAP_WORDS; word++)
    if (hashed[word] & ~allocated[word]) hashed[word] &= allocated[word];
}

// Only old objects move.
void identity_remove_dead(const struct trace *trace) {
  if (trace->is_young) return;
  for (size_t i = 0; i < table_count(&moved);) {
    struct table_entry *entry = table_get_entry(&moved, i);
    if (trace_found_dead(trace, entry->key))
      table_remove(&moved, entry);
    else
      i++;
  }
  table_trim(&moved);
}
