#include "weak/soft_references.h"

// Counts reads. Threads may lose each other's increments, which only makes the order approximate.
static uint64_t read_clock;
static double share_to_clear;

void soft_references_record_read(tine_weak *reference, uintptr_t target) {
  if (!LOAD_RELAXED(reference->strong_target)) TINE_WRITE(reference->strong_target, target);
  uint64_t now = LOAD_RELAXED(read_clock);
  if (LOAD_RELAXED(reference->read_timestamp) == now) return;
  STORE_RELAXED(read_clock, now + 1);
  STORE_RELAXED(reference->read_timestamp, now + 1);
}

// The earliest time by which this share of the references that hold their targets was last read.
static uint64_t find_cutoff(double share) {
  size_t count;
  tine_weak *const *all = weak_references_get_all(&count);
  struct vector times = {0};
  uint64_t low = 0, high = 0;
  if (share >= 1 || !vector_reserve(&times, count * sizeof high)) return UINT64_MAX;
  for (size_t i = 0; i < count; i++) {
    if (!LOAD_RELAXED(all[i]->strong_target)) continue;
    uint64_t time = *VECTOR_ADD(&times, uint64_t) = LOAD_RELAXED(all[i]->read_timestamp);
    high = max_size(high, time);
  }
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    size_t earlier = 0;
    VECTOR_EACH(uint64_t, time, &times) earlier += *time <= middle;
    if ((double)earlier < share * (double)times.count)
      low = middle + 1;
    else
      high = middle;
  }
  vector_free(&times);
  return high;
}

static void clear_share(double share) {
  uint64_t cutoff = find_cutoff(share);
  size_t count;
  tine_weak *const *all = weak_references_get_all(&count);
  for (size_t i = 0; i < count; i++)
    if (LOAD_RELAXED(all[i]->strong_target) && LOAD_RELAXED(all[i]->read_timestamp) <= cutoff)
      STORE_RELAXED(all[i]->strong_target, nullptr);
}

static void retain_all_targets(void) {
  size_t count;
  tine_weak *const *all = weak_references_get_all(&count);
  for (size_t i = 0; i < count; i++)
    if (LOAD_RELAXED(all[i]->read_timestamp) && !LOAD_RELAXED(all[i]->strong_target))
      TINE_WRITE(all[i]->strong_target, all[i]->target);
}

bool soft_references_exist(void) {
  return LOAD_RELAXED(read_clock) != 0;
}

void soft_references_select_targets(double cleared_share) {
  retain_all_targets();
  if (cleared_share > 0) clear_share(cleared_share);
}

void soft_references_register(tine_weak *reference) {
  if (!soft_references_exist()) STORE_RELAXED(read_clock, 1);
  soft_references_record_read(reference, reference->target);
}

bool soft_references_escalate(unsigned step) {
  static const double shares[] = {0.25, 0.5, 1};
  if (!soft_references_exist() || step >= sizeof shares / sizeof *shares) return false;
  share_to_clear = shares[step];
  return true;
}

// In the pause, so that no reader can retain a target again before the trace.
void soft_references_before_collection(void) {
  if (share_to_clear > 0) clear_share(share_to_clear);
  share_to_clear = 0;
}
