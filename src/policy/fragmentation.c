// Whether compaction frees enough memory for the pause that it adds.
#include "policy/generations.h"
#include "policy/parameters.h"

// Spans may reach max-heap unharmed: if their holes will not do, an allocation fails and compacts.
// A cgroup gives no such notice.
static bool is_near_limit(const struct heap_snapshot *heap, size_t limit_bytes) {
  return heap->used_bytes > limit_bytes / 4 * 3 ||
         (limit_bytes != heap->options->max_heap_bytes && heap->span_bytes > limit_bytes / 32 * 31);
}

static bool meets_pause_goal(const struct policy *policy, const struct heap_snapshot *heap,
                             const struct compaction_estimate *estimate) {
  double cost_ns =
      UPDATE_NS_PER_TRACED_BYTE * (double)(policy->major.traced_bytes + heap->root_bytes) +
      COPY_NS_PER_BYTE * (double)estimate->moved_bytes +
      COMPACTION_NS_PER_SPAN * (double)estimate->span_count;
  return heap_size_predict_pause_ns(policy, heap) + cost_ns <= (double)heap->options->pause_goal_ns;
}

bool policy_should_compact(const struct policy *policy, const struct heap_snapshot *heap,
                           const struct compaction_estimate *estimate, bool ignores_pause_goal) {
  size_t gain_bytes = saturating_subtract(estimate->freed_bytes, policy->unmovable_gain_bytes);
  if (gain_bytes < max_size(MIN_COMPACTION_GAIN_BYTES, heap->span_bytes / 16)) return false;
  if (is_near_limit(heap, estimate->hard_limit_bytes)) return true;
  size_t live_bytes = policy->major.inherited_bytes +
                      saturating_subtract(policy->major.live_bytes, policy->major.floating_bytes);
  bool is_severe = gain_bytes >= max_size(SEVERE_FRAGMENTATION_BYTES, live_bytes) &&
                   heap->options->pause_goal_ns >= STRICT_GOAL_NS;
  return gain_bytes >= heap->span_bytes / 4 &&
         (ignores_pause_goal || is_severe || meets_pause_goal(policy, heap, estimate));
}

void policy_record_compaction(struct policy *policy, size_t remaining_gain_bytes) {
  policy->unmovable_gain_bytes = remaining_gain_bytes;
}

void policy_record_compaction_estimate(struct policy *policy, size_t gain_bytes) {
  policy->unmovable_gain_bytes = min_size(policy->unmovable_gain_bytes, gain_bytes);
}
