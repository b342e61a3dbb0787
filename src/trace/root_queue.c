#include "trace/root_queue.h"

#include "support/vector.h"

constexpr size_t BATCH_BYTES = 64 * KIB;

static struct vector ranges; // Of struct range.
static size_t queued_bytes, peak_count;

bool root_queue_add(struct range range) {
  if (range.start >= range.end) return true;
  struct range *added = VECTOR_ADD(&ranges, struct range);
  if (!added) return false;
  *added = range;
  peak_count = ranges.count;
  STORE_RELAXED(queued_bytes, queued_bytes + range.end - range.start);
  return true;
}

bool root_queue_take(struct root_batch *batch) {
  size_t taken_bytes = 0;
  for (batch->count = 0;
       ranges.count && batch->count < ROOT_BATCH_RANGES && taken_bytes < BATCH_BYTES;) {
    struct range *last = (struct range *)ranges.items + ranges.count - 1;
    uintptr_t end = min_size(last->end, round_down(last->start + BATCH_BYTES, WORD_BYTES));
    batch->ranges[batch->count++] = (struct range){last->start, end};
    taken_bytes += end - last->start;
    last->start = end;
    ranges.count -= last->start == last->end;
  }
  STORE_RELAXED(queued_bytes, queued_bytes - taken_bytes);
  return batch->count;
}

size_t root_queue_get_bytes(void) {
  return LOAD_RELAXED(queued_bytes);
}

void root_queue_trim(void) {
  vector_trim_to(&ranges, peak_count * sizeof(struct range));
  peak_count = 0;
}
