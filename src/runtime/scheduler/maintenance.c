#include "runtime/scheduler/maintenance.h"

#include "collector/concurrent.h"
#include "collector/decommit.h"
#include "diagnostics/events.h"
#include "mutator/thread.h"
#include "runtime/scheduler/compaction_trigger.h"
#include "runtime/scheduler/scheduler.h"
#include "runtime/scheduler/snapshot.h"

uint64_t maintenance_due_ns;
static void (*tick_hook)(void);

void maintenance_set_tick_hook(void (*hook)(void)) {
  tick_hook = hook;
}

static struct heap_snapshot record_tick(void) {
  struct heap_snapshot snapshot = snapshot_take();
  snapshot.now_ns = clock_now_ns();
  policy_record_tick(&policy, &snapshot, threads_get_claimed_bytes(), blocks_take_peak_bytes());
  return snapshot;
}

static bool decommit(size_t idle_bytes, uint64_t budget_ns) {
  if (!idle_bytes && !decommit_has_hole_pass()) return false;
  struct event event;
  bool has_more = decommit_run(idle_bytes, budget_ns, &event);
  if (event.after_bytes < event.before_bytes) events_emit(&event);
  return has_more;
}

static void collect_as_time_passes(bool is_idle) {
  scheduler_refresh_sharing();
  struct heap_snapshot snapshot = record_tick();
  bool is_fragmented = policy_is_quiet(&policy, &snapshot) && compaction_trigger_is_fragmented();
  struct maintenance_plan plan =
      policy_plan_maintenance(&policy, &snapshot, is_idle, is_fragmented);
  if (plan.starts_periodic_collection) {
    policy_record_maintenance(&policy, &snapshot, &plan);
    scheduler_begin_major(CAUSE_PERIODIC);
  }
  uint64_t deadline_ns = clock_get_deadline_ns(snapshot.now_ns, plan.budget_ns);
  // Allocation paces a cycle. This only keeps one going for a program that allocates little.
  if (is_idle || plan.is_allocation_slow)
    while (scheduler_advance_cycle() && clock_now_ns() < deadline_ns) continue;
}

void maintenance_run(bool is_idle) {
  if (pause_is_running()) return;
  if (scheduler_may_collect()) collect_as_time_passes(is_idle);
  struct heap_snapshot snapshot = record_tick();
  struct maintenance_plan plan = policy_plan_maintenance(&policy, &snapshot, is_idle, false);
  plan.starts_periodic_collection = false;
  policy_record_maintenance(&policy, &snapshot, &plan);
  if (plan.decommits_holes) decommit_start_hole_pass(false);
  // Other threads run during the decommit, and must not start another tick.
  STORE_RELAXED(maintenance_due_ns, clock_read_coarse_ns() + policy_get_tick_interval_ns(false));
  bool has_more = decommit(plan.decommit_bytes, plan.budget_ns);
  if (tick_hook) tick_hook();
  has_more |= concurrent_get_phase() != CYCLE_IDLE;
  STORE_RELAXED(maintenance_due_ns, clock_read_coarse_ns() + policy_get_tick_interval_ns(has_more));
}

void maintenance_decommit_on_request(bool is_exhaustive) {
  struct heap_snapshot snapshot = snapshot_take();
  size_t idle_bytes =
      is_exhaustive ? heap.idle_bytes : policy_plan_requested_decommit(&policy, &snapshot);
  if (!is_exhaustive && !idle_bytes) return;
  snapshot = record_tick();
  policy_reset_demand(&policy, &snapshot);
  if (is_exhaustive) decommit_start_hole_pass(true);
  decommit(idle_bytes, UINT64_MAX);
}

static void hasten_after_collection(const struct event *event) {
  if (!event_is_old_collection(event)) return;
  struct heap_snapshot snapshot = snapshot_take();
  if (policy_is_decommit_behind(&policy, &snapshot)) STORE_RELAXED(maintenance_due_ns, 0);
}

void maintenance_start(void) {
  static struct event_listener listener = {.on_event = hasten_after_collection};
  events_listen(&listener);
}

// A child that wrote to the idle blocks would copy them, and one that did not would be left with
// the parent's old garbage.
void maintenance_after_fork(void) {
  decommit_cancel_hole_pass();
  blocks_decommit_idle(heap.idle_bytes);
  blocks_take_peak_bytes();
}
