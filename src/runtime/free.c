// Explicit freeing, and resizing, which ends in it.
#include "diagnostics/sampling.h"
#include "heap/card_table.h"
#include "heap/mixed_spans.h"
#include "runtime/allocate.h"
#include "trace/background_marker.h"
#include "weak/finalizers.h"

static NOINLINE void free_with_lock(uintptr_t start, struct allocator *allocator) {
  HOLD_HEAP_LOCK;
  struct object object = object_find_slot(start);
  if (current_thread) current_thread->allocators.freed_bytes += object.size_bytes;
  if (allocator) allocator_flush_freed(allocator);
  // A large object's blocks should be free at once, which needs the marker out of the way.
  bool parks = heap.marker_running && object.size_bytes > MAX_SLOT_BYTES;
  if (parks) background_marker_park();
  span_free_slots(slot_group_from_object(object));
  if (parks) background_marker_resume();
  __asm__ volatile("" : : "r"(object.address)); // Or a pause before the lock might have freed it.
}

ALWAYS_INLINE bool is_weakly_known(struct object object) {
  return LOAD_RELAXED(heap.spans[object.span].weakly_known) &&
         !span_get_type(object.span)->permanent;
}

// Any thread but the reviewer's waits here until the review is over.
static NOINLINE bool is_disclaiming(size_t span) {
  HOLD_HEAP_LOCK;
  return heap.spans[span].is_being_disclaimed;
}

ALWAYS_INLINE void free_silently(struct object object) {
  if (UNLIKELY(LOAD_RELAXED(heap.spans[object.span].is_being_disclaimed)) &&
      is_disclaiming(object.span))
    return;
  sampling_record_free(object.address);
  const struct pool *pool = heap.spans[object.span].pool;
  if (UNLIKELY(pool->type->is_host)) mixed_spans_set_type(object.address, nullptr);
  // Linking it into the thread's list writes to it, which a shared page must be spared.
  bool may_keep =
      pool->slot_bytes && !type_has_callbacks(pool->type) && !span_is_cow_shared(object.span);
  struct allocator *allocator = may_keep ? get_own_allocator(pool->allocator) : nullptr;
  defer_stops();
  bool kept = allocator &&
              allocator_keep_freed(&current_thread->allocators, allocator, (void *)object.address);
  allow_stops();
  if (!kept) free_with_lock(object.address, allocator);
}

// A table would take the slot's next object for this one, until a collection has seen it dead.
static NOINLINE void defer_free_to_collection(uintptr_t start) {
  HOLD_HEAP_LOCK;
  finalizers_set(start, (struct finalizer){0}, FINALIZE_UNORDERED, nullptr);
}

static NOINLINE bool free_slowly(uintptr_t start) {
  struct object object = object_find(start);
  if (object.address != start || !start) return false;
  const struct object_type *type = object_get_type(object);
  if (is_weakly_known(object)) return defer_free_to_collection(start), true;
  if (!type->on_death) return free_silently(object), true;
  HOLD_HEAP_LOCK; // Over both steps, or a child forked between them would see it die again.
  type->on_death((void *)start, type->context);
  free_silently(object);
  return true;
}

// The calling thread's allocator for the object that starts here, if it needs no care at all.
ALWAYS_INLINE struct allocator *allocator_to_keep(uintptr_t start) {
  struct object object = object_find(start);
  if (UNLIKELY(!object.address)) return nullptr;
  const struct span *state = &heap.spans[object.span];
  bool plain = object.address == start && state->pool->frees_plainly &&
               !LOAD_RELAXED(state->weakly_known) && !LOAD_RELAXED(state->is_being_disclaimed) &&
               !span_is_cow_shared(object.span) && !sampling_has_begun();
  return LIKELY(plain) ? get_own_allocator(state->pool->allocator) : nullptr;
}

bool allocate_free(uintptr_t start) {
  struct allocator *allocator = allocator_to_keep(start);
  if (UNLIKELY(!allocator)) return free_slowly(start);
  defer_stops();
  bool kept = allocator_keep_freed(&current_thread->allocators, allocator, (void *)start);
  allow_stops();
  return LIKELY(kept) || free_slowly(start);
}

// A pause waits for the end of each piece, so it never finds references copied and their cards
// clean, nor a word half copied.
void copy_with_barrier(void *destination, const void *source, size_t size_bytes) {
  enum { PIECE_BYTES = 64 * KIB };
  bool backward = (uintptr_t)destination - (uintptr_t)source < size_bytes;
  for (size_t done = 0; done < size_bytes; done += PIECE_BYTES) {
    size_t piece_bytes = min_size(size_bytes - done, PIECE_BYTES);
    size_t offset = backward ? size_bytes - done - piece_bytes : done;
    char *to = (char *)destination + offset;
    defer_stops();
    memmove(to, (const char *)source + offset, piece_bytes);
    card_table_mark((struct range){(uintptr_t)to, (uintptr_t)to + piece_bytes});
    allow_stops();
  }
}

void *allocate_resized(struct object object, size_t size_bytes, size_t padded_bytes) {
  const struct object_type *type = object_get_type(object);
  void *old = (void *)object.address;
  if (padded_bytes <= object.size_bytes &&
      (padded_bytes >= object.size_bytes / 2 || object.size_bytes <= 2 * GRANULE_BYTES)) {
    if (type->zeroed) memset((char *)old + size_bytes, 0, object.size_bytes - size_bytes);
    return old;
  }
  if (object.size_bytes > MAX_SLOT_BYTES && padded_bytes > object.size_bytes &&
      allocate_extend_large(object, padded_bytes))
    return old;
  void *resized = allocate(type, padded_bytes);
  if (!resized) return nullptr;
  size_t kept_bytes = min_size(size_bytes, object.size_bytes);
  if (type->on_death) lock_heap(); // No fork may find both copies.
  if (type->tracking == TRACK_BARRIER)
    copy_with_barrier(resized, old, kept_bytes);
  else
    memcpy(resized, old, kept_bytes);
  // What it owns has passed to the copy, so on_death must not hear of that.
  if (LIKELY(!is_weakly_known(object))) {
    free_silently(object);
  } else {
    if (type->on_death) memset(old, 0, object.size_bytes);
    defer_free_to_collection(object.address);
  }
  if (type->on_death) unlock_heap();
  return resized;
}
