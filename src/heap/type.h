// Types, size classes, and pools: the spans of one type and one slot size.
//
// A type never goes away, and changes only when it leaves its host (see mixed_spans.h), so it can
// be read without the lock.
#pragma once

#include "heap/heap.h"

enum {
  // Classes rise by a granule up to this size, and by an eighth after it. Class 0 is never used.
  MAX_FINE_BYTES = 256,
  MAX_SLOT_BYTES = 128 * KIB, // A larger object has a span to itself.
  FINE_CLASSES = MAX_FINE_BYTES / GRANULE_BYTES,
  CLASSES_PER_DOUBLING = 8,
  SIZE_CLASS_COUNT = 1 + FINE_CLASSES + 9 * CLASSES_PER_DOUBLING,
};

// For sizes up to MAX_SLOT_BYTES.
static inline size_t size_class_from_bytes(size_t size_bytes) {
  if (size_bytes <= MAX_FINE_BYTES) return max_size(1, divide_up(size_bytes, GRANULE_BYTES));
  unsigned step_shift = find_highest_bit(size_bytes - 1) - 3;
  return 1 + (step_shift - 4) * CLASSES_PER_DOUBLING + ((size_bytes - 1) >> step_shift);
}

static inline size_t size_class_get_bytes(size_t size_class) {
  if (size_class <= FINE_CLASSES) return size_class * GRANULE_BYTES;
  size_t step = size_class % CLASSES_PER_DOUBLING, doubling = size_class / CLASSES_PER_DOUBLING;
  return (CLASSES_PER_DOUBLING + step) << (doubling + 3);
}

// How a collection learns of stores into a type's objects.
enum write_tracking {
  TRACK_NOTHING, // They hold no references.
  TRACK_BARRIER,
  TRACK_PAGES,
  TRACK_NEVER, // They reach memory that nothing tracks, so they always count as written.
};

struct pool {
  const struct object_type *type; // null until the pool is first used.
  struct pool *next_used;
  size_t slot_bytes; // Zero in the pool of large objects.
  pointer_map_bits pointer_map;
  uint32_t span_blocks;
  uint32_t allocator; // Its index in each thread's allocators.
  bool frees_plainly; // Its slots are shared, and freeing one involves no callback.
  uint32_t listed;    // The first span with room.
};

// Receives dead objects: for each bit `i` of `slots`, the one at `start + i * slot_bytes`.
typedef void (*deaths_fn)(uintptr_t start, size_t slot_bytes, uint64_t slots);

struct object_type {
  struct tine_type public;
  // While this is set, the type has no pools or allocators. Cleared with release, once it has them.
  const struct object_type *host;
  bool is_host;
  uint32_t sample_epoch, sample_count; // Of its allocations in the host's spans.
  const char *name;
  struct object_type *next;
  uint32_t id; // Counts up from 0 in order of definition.
  uint32_t first_allocator;
  enum write_tracking tracking;
  bool ambiguous; // Its references may be something else, so their targets cannot move.
  bool zeroed, movable, permanent, tagged;

  // A bit for each word that holds a reference: the fixed part, then an element over and over.
  const uint64_t *pattern;
  size_t fixed_words, element_words;
  tine_tagging tagging;
  tine_trace_fn trace;
  void (*on_death)(void *object, void *context);
  deaths_fn on_deaths; // A batched on_death, which is called after that.
  void *context;

  const char *field_names; // Of the references at named_offsets, between commas.
  const size_t *named_offsets;
  size_t named_count;
  bool is_struct; // TINE_STRUCT defined it.

  struct pool large_pool;
  struct pool *pools; // One for each size class, or just one if the type has no elements.
};

// These are defined first and in this order, so that their allocators have constant indices.
enum builtin_type {
  TYPE_WORDS,
  TYPE_BYTES,
  TYPE_PERMANENT_WORDS,
  TYPE_PERMANENT_BYTES,
  BUILTIN_TYPE_COUNT
};

// Beyond tine_type_flags, for the library's own types.
enum { TYPE_AMBIGUOUS = 1 << 16, TYPE_TRACKED_BY_PAGES = 1 << 17 };

struct types {
  struct object_type *builtin[BUILTIN_TYPE_COUNT];
  struct object_type *newest;
  struct pool *used_pools;
  uint32_t count, allocator_count, used_pool_count;
  bool any_has_barrier;
};
extern struct types types;

bool types_start(void);

// The layout must be valid. Without a `host`, the type gets pools. null if memory has run out.
struct object_type *type_define(const tine_layout *layout, const struct object_type *host);

// For a type with a host, which it then leaves. False if memory has run out.
[[nodiscard]] bool type_create_pools(struct object_type *type);

enum write_tracking type_choose_write_tracking(const tine_layout *layout);

static inline const struct object_type *type_from_public(const tine_type *type) {
  return (const struct object_type *)type;
}

// The program's own code reads such objects, and a forked child takes every slot that another
// thread had claimed for an object. So no allocated slot may hold stale words, even for a moment.
static inline bool type_has_callbacks(const struct object_type *type) {
  return type->trace || type->on_death;
}

// The index of the allocator for objects of this size, up to MAX_SLOT_BYTES. Needs no lock.
static inline size_t type_get_allocator_index(const struct object_type *type, size_t size_bytes) {
  return type->first_allocator +
         (type->public.element_bytes ? size_class_from_bytes(size_bytes) : 0);
}

struct pool *type_get_pool(const struct object_type *type, size_t size_bytes);

// Writes "the field next (offset 8)", or without a name for it "the field at offset 8".
void type_describe_field(const struct object_type *type, size_t offset, char *text,
                         size_t capacity);

pointer_map_bits type_get_pointer_map(const struct object_type *type, size_t slot_bytes);

// A mask of the references among up to POINTER_MAP_MASK_WORDS words, from word number `first`.
static inline uint64_t type_get_reference_mask(const struct object_type *type, size_t first,
                                               size_t count) {
  if (first >= type->fixed_words + type->element_words)
    first = type->fixed_words + (first - type->fixed_words) % type->element_words;
  const uint64_t *words = type->pattern + first / 64;
  uint64_t window = words[0] >> (first % 64) | words[1] << 1 << (63 - first % 64);
  return window & make_low_mask(count);
}

// The address in a reference slot, or zero if the slot holds something else.
static inline uintptr_t type_untag(const struct object_type *type, uintptr_t word) {
  const tine_tagging *tagging = &type->tagging;
  return (word & tagging->tag_mask) == tagging->reference_tag ? word & ~tagging->strip_mask : 0;
}
