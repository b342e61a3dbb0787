// Scanning objects that a mask cannot describe: tagged slots, long patterns and trace functions.
#include "trace/marker.h"

void marker_hand_over_deferred(struct marker *marker) {
  lock_acquire(&marker->trace->lock);
  while (marker->deferred_count)
    trace_defer(marker->trace, marker->deferred[--marker->deferred_count]);
  lock_release(&marker->trace->lock);
}

static void call_trace_function(struct marker *marker, const struct object_type *type,
                                uintptr_t object, struct mark_entry entry) {
  if (marker->role == MARKER_COORDINATOR ||
      (marker->role == MARKER_HELPER && type->tracking == TRACK_BARRIER))
    return type->trace((void *)object, &marker->visitor, type->context);
  marker->deferred[marker->deferred_count++] = entry;
  if (marker->deferred_count == MARKER_DEFERRED_LIMIT) marker_hand_over_deferred(marker);
}

// The entry may have waited through explicit frees or a minor collection, so its object is looked
// up afresh.
READS_ANY_MEMORY NOINLINE static void look_up_and_scan(struct marker *marker,
                                                       struct mark_entry entry) {
  struct object object = object_find(entry.address);
  if (!object.address) return;
  const struct object_type *type = object_get_type(object);
  if (type->trace) return call_trace_function(marker, type, object.address, entry);
  const struct range targets = marker->targets;
  const tine_tagging tagging = type->tagging;
  const uintptr_t *words = (const uintptr_t *)entry.address;
  size_t first = (entry.address - object.address) / WORD_BYTES;
  // An object of another type or size may have taken the place.
  pointer_map_bits pointer_map = LOAD_RELAXED(heap.infos[object.span].pointer_map);
  if (pointer_map >= 0 || !(pointer_map & POINTER_MAP_BY_TYPE)) return;
  size_t count = min_size(marker_split_off_chunk(marker, entry),
                          saturating_subtract(pointer_map_words(pointer_map), first));
  for (size_t done = 0; done < count; done += POINTER_MAP_MASK_WORDS) {
    uint64_t mask =
        type_get_reference_mask(type, first + done, min_size(count - done, POINTER_MAP_MASK_WORDS));
    if (marker->batch.word_count + count_bits(mask) > MARKER_BATCH_WORDS) marker_flush(marker);
    struct batch batch = marker->batch;
    for (; mask; mask &= mask - 1) {
      uintptr_t word = LOAD_RELAXED(words[done + find_lowest_bit(mask)]);
      uintptr_t offset = (word & ~tagging.strip_mask) - targets.start;
      marker->offsets[batch.word_count] = offset;
      batch.candidates |= (uint64_t)((offset < targets.end - targets.start) &
                                     ((word & tagging.tag_mask) == tagging.reference_tag))
                          << batch.word_count++;
    }
    marker->batch = batch;
  }
}

// A young trace ends within its pause, so the object of one of its entries cannot have been freed.
void marker_scan_by_type(struct marker *marker, struct mark_entry entry) {
  if (marker->trace->is_young) {
    const struct object_type *type =
        span_get_type(block_get_span(block_from_address(entry.address)));
    if (type->trace) return call_trace_function(marker, type, entry.address, entry);
  }
  look_up_and_scan(marker, entry);
}
