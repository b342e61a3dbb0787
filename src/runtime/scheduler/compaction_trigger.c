#include "runtime/scheduler/compaction_trigger.h"

#include "collector/compaction.h"
#include "runtime/scheduler/snapshot.h"
#include "support/settings.h"

static struct evacuation_rule rule_after_cycle;
static uint32_t last_major_pause; // By heap.collection_count.

// Holes that the program fills are no waste. So unless it is quiet, only spans count from which it
// has taken nothing since the major collection before this one.
static struct evacuation_rule get_sparse_rule(bool is_quiet) {
  return (struct evacuation_rule){.extent = EVACUATE_SPARSE,
                                  .unused_collections =
                                      is_quiet ? 0 : heap.collection_count - last_major_pause};
}

static bool is_profitable(struct evacuation_rule rule, bool ignores_pause_goal) {
  struct evacuation_estimate gain = evacuation_estimate(rule);
  policy_record_compaction_estimate(&policy, gain.freed_bytes);
  if (gain.freed_bytes < MIB) return false; // Not worth reading the cgroup's files.
  struct compaction_estimate estimate = {gain.freed_bytes, gain.moved_bytes, gain.span_count,
                                         snapshot_read_hard_limit_bytes()};
  struct heap_snapshot snapshot = snapshot_take();
  return policy_should_compact(&policy, &snapshot, &estimate, ignores_pause_goal);
}

static bool choose_rule(enum collection_cause cause, bool is_requested,
                        struct evacuation_rule *rule) {
  if (is_requested || cause == CAUSE_OUT_OF_MEMORY || cause == CAUSE_PREFORK) {
    *rule = (struct evacuation_rule){.extent = EVACUATE_ANY_HOLE};
    return evacuation_estimate(*rule).freed_bytes != 0;
  }
  if (settings.stress_allocations) {
    *rule = (struct evacuation_rule){.extent = EVACUATE_EVERYTHING};
    return true;
  }
  if (cause == CAUSE_CYCLE) return *rule = rule_after_cycle, true;
  *rule = get_sparse_rule(cause == CAUSE_PERIODIC || cause == CAUSE_REQUEST);
  return is_profitable(*rule, cause == CAUSE_REQUEST);
}

void compaction_trigger_run(struct pause *pause, bool is_requested) {
  struct evacuation_rule rule;
  if (compaction_is_possible() && choose_rule(pause->event.cause, is_requested, &rule)) {
    compaction_run(pause, rule);
    rule.extent = EVACUATE_SPARSE;
    policy_record_compaction(&policy, evacuation_estimate(rule).freed_bytes);
  }
  last_major_pause = heap.collection_count;
}

bool compaction_trigger_follows_cycle(bool is_quiet) {
  rule_after_cycle = get_sparse_rule(is_quiet);
  bool follows = compaction_is_possible() &&
                 (settings.stress_allocations || is_profitable(rule_after_cycle, false));
  last_major_pause = heap.collection_count;
  return follows;
}

bool compaction_trigger_is_fragmented(void) {
  return compaction_is_possible() && heap.span_bytes > settings.initial_heap_bytes &&
         is_profitable(get_sparse_rule(true), false);
}
