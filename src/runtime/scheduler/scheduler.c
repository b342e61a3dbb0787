#include "runtime/scheduler/scheduler.h"

#include <errno.h>

#include "collector/concurrent.h"
#include "collector/minor.h"
#include "diagnostics/events.h"
#include "heap/sharing.h"
#include "mutator/thread.h"
#include "platform/clock.h"
#include "platform/limits.h"
#include "runtime/scheduler/compaction_trigger.h"
#include "runtime/scheduler/snapshot.h"
#include "support/settings.h"
#include "trace/stacks.h"
#include "trace/worker_pool.h"
#include "weak/finalizer_calls.h"
#include "weak/finalizers.h"
#include "weak/soft_references.h"

static struct {
  unsigned disabled_count;
  size_t target_bytes, permanent_at_major_bytes;
  uint64_t allocated_at_pause_bytes;
  uint64_t process_cpu_ns, concurrent_cpu_ns; // When the last pause was recorded.
} scheduler;

static THREAD_LOCAL bool has_collected;

// A plan that is being carried out in a pause.
struct execution {
  struct collection_plan plan;
  struct collection_result result;
  bool compacts;
};

void scheduler_start(void) {
  policy = policy_create(clock_now_ns());
}

void scheduler_update(void) {
  snapshot_refresh();
  struct heap_snapshot snapshot = snapshot_take();
  scheduler.target_bytes = saturating_subtract(
      policy_get_target_bytes(&policy, &snapshot) + heap.used_bytes, snapshot.used_bytes);
  heap.resident_target_bytes = scheduler.target_bytes;
}

void scheduler_disable(void) {
  scheduler.disabled_count++;
}

void scheduler_enable(void) {
  if (scheduler.disabled_count) scheduler.disabled_count--;
}

bool scheduler_may_collect(void) {
  return !scheduler.disabled_count && !pause_is_running() &&
         (!embedder.may_collect || embedder.may_collect());
}

static bool may_begin(enum collection_cause cause) {
  bool can_wait = cause == CAUSE_ALLOCATION || cause == CAUSE_PERIODIC || cause == CAUSE_STRESS;
  return scheduler_may_collect() &&
         !(can_wait && embedder.defers_collection && embedder.defers_collection());
}

static bool needs_write_tracking(void) {
  struct heap_snapshot snapshot = snapshot_take();
  return policy_get_mode(&policy, &snapshot) != POLICY_MAJOR_ONLY;
}

// The kernel updates a running thread's time only at each tick, so the difference is approximate.
static uint64_t take_mutator_cpu_ns(uint64_t pause_cpu_ns) {
  uint64_t process_ns = clock_read_process_cpu_ns(), concurrent_ns = concurrent_get_cpu_ns();
  uint64_t collector_ns = pause_cpu_ns + concurrent_ns - scheduler.concurrent_cpu_ns;
  uint64_t mutator_ns = saturating_subtract(process_ns, scheduler.process_cpu_ns + collector_ns);
  scheduler.process_cpu_ns = process_ns;
  scheduler.concurrent_cpu_ns = concurrent_ns;
  return mutator_ns;
}

static void record_pause(const struct pause *pause, struct collection_result *result) {
  const struct event *event = &pause->event;
  double cpu_ratio = (double)pause->cpu_ns / (double)event->duration_ns;
  result->is_automatic = event->cause == CAUSE_ALLOCATION;
  result->duration_ns = event->duration_ns;
  result->cycle_ns = event->phase_ns[PHASE_CYCLE];
  result->cpu_ns = (uint64_t)(cpu_ratio * (double)(result->duration_ns - result->cycle_ns));
  result->mark_cpu_ns = (uint64_t)(cpu_ratio * (double)event->phase_ns[PHASE_MARK]);
  result->mutator_cpu_ns = take_mutator_cpu_ns(pause->cpu_ns);
  if (embedder.is_cooperative && result->kind == PLAN_MINOR) {
    // Death callbacks lengthen the pause as the nursery grows, but cost the same under any plan.
    uint64_t callback_ns = (uint64_t)(cpu_ratio * (double)event->phase_ns[PHASE_SWEEP]);
    result->cpu_ns = saturating_subtract(result->cpu_ns, callback_ns);
    result->mutator_cpu_ns += callback_ns;
    result->mark_cpu_ns += callback_ns / 2; // Their cost is steady, so it needs less of a margin.
  }
  struct heap_snapshot snapshot = snapshot_take();
  policy_record_collection(&policy, &snapshot, result);
  snapshot_reset_external_floor();
  scheduler.allocated_at_pause_bytes = threads_get_allocated_bytes();
}

static void finish_major(const struct event *event) {
  scheduler.permanent_at_major_bytes = heap.permanent_bytes;
  scheduler_update();
  if (soft_references_exist() && event->cause != CAUSE_OUT_OF_MEMORY)
    soft_references_select_targets(policy_plan_soft_references(
        &policy, snapshot_read_hard_limit_bytes(), limits_get_machine_memory_bytes()));
  events_emit(event);
}

static void run_minor(struct pause *pause) {
  struct execution *execution = pause->context;
  size_t before_bytes = snapshot_get_used_bytes();
  if (embedder.is_cooperative) { // Its death callbacks free external memory in this very pause.
    struct heap_snapshot snapshot = snapshot_take();
    before_bytes += snapshot.external_bytes - snapshot.external_floor_bytes;
  }
  execution->result = minor_collect(pause, &execution->plan);
  execution->result.before_bytes = before_bytes;
  execution->result.worker_count = 1 + worker_pool_count_helpers();
  snapshot_refresh_in_pause();
  pause->tracks_writes = needs_write_tracking();
}

// After the pause, so that its cost includes protecting pages again.
static void finish_minor_pause(struct pause *pause) {
  record_pause(pause, &((struct execution *)pause->context)->result);
  scheduler_update();
  events_emit(&pause->event);
}

// The policy hears of it inside the pause, since compaction and write tracking depend on that.
static void run_major(struct pause *pause) {
  struct execution *execution = pause->context;
  size_t before_bytes = snapshot_get_used_bytes();
  size_t unfilled_bytes = heap.span_bytes - heap.used_bytes;
  execution->result = major_collect(pause);
  execution->result.unfilled_bytes = unfilled_bytes;
  execution->result.before_bytes = before_bytes;
  execution->result.worker_count = 1 + worker_pool_count_helpers();
  snapshot_refresh_in_pause();
  pause_measure(pause);
  record_pause(pause, &execution->result);
  before_bytes = heap.used_bytes;
  compaction_trigger_run(pause, execution->compacts);
  policy_record_adjustment(&policy, before_bytes, heap.used_bytes);
  pause->tracks_writes = needs_write_tracking();
}

static void finish_major_pause(struct pause *pause) {
  finish_major(&pause->event);
}

static void run_pause(struct collection_plan plan, enum collection_cause cause, bool compacts) {
  bool is_minor = plan.kind == PLAN_MINOR;
  struct pause pause = {.work = is_minor ? run_minor : run_major,
                        .on_resumed = is_minor ? finish_minor_pause : finish_major_pause,
                        .context = &(struct execution){.plan = plan, .compacts = compacts},
                        .worker_count = plan.worker_count,
                        .event = {.collection = is_minor                  ? COLLECTION_MINOR
                                                : plan.includes_inherited ? COLLECTION_FULL
                                                                          : COLLECTION_UNSHARED,
                                  .cause = cause,
                                  .reason = plan.reason}};
  pause_run(&pause);
  has_collected = true;
  if (is_minor || !pause.disclaimed_bytes) return;
  policy_record_disclaimed(&policy, pause.disclaimed_bytes);
  scheduler_record_adjustment(max_size(pause.event.after_bytes, heap.used_bytes));
}

static void collect_major(struct collection_plan plan, enum collection_cause cause, bool compacts) {
  scheduler_end_cycle(true);
  scheduler_refresh_sharing();
  plan.includes_inherited |= !heap.inherited_below_epoch;
  heap.fill_any_hole = cause == CAUSE_OUT_OF_MEMORY;
  run_pause(plan, cause, compacts);
}

// Returns whether the cycle has ended.
static bool run_slice(uint64_t budget_ns) {
  size_t before_bytes = heap.used_bytes;
  bool has_ended = concurrent_run_slice(budget_ns);
  policy_record_adjustment(&policy, before_bytes, heap.used_bytes);
  struct heap_snapshot snapshot = snapshot_take();
  policy_record_collection(&policy, &snapshot,
                           has_ended ? concurrent_get_result()
                                     : &(struct collection_result){.kind = PLAN_SLICE});
  if (has_ended) finish_major(concurrent_get_event());
  return has_ended;
}

static void compact_after_cycle(void) {
  if (!compaction_trigger_follows_cycle(concurrent_get_event()->cause == CAUSE_PERIODIC)) return;
  struct heap_snapshot snapshot = snapshot_take();
  collect_major(policy_plan_major(&policy, &snapshot, REASON_FRAGMENTATION), CAUSE_CYCLE, false);
}

static void execute_plan(struct collection_plan plan, enum collection_cause cause) {
  if (plan.kind == PLAN_SLICE) {
    if (run_slice(plan.mark_budget_ns)) compact_after_cycle();
    return;
  }
  if (plan.reason == REASON_REMARK) cause = CAUSE_CYCLE;
  if (plan.kind == PLAN_NONE || !may_begin(cause)) return;
  if (plan.kind == PLAN_MINOR) return run_pause(plan, cause, false);
  if (plan.kind == PLAN_MAJOR) return collect_major(plan, cause, false);
  concurrent_start(&plan, cause);
  struct heap_snapshot snapshot = snapshot_take();
  policy_record_cycle_start(&policy, &snapshot);
}

void scheduler_collect_if_due(size_t request_bytes) {
  // A minor collection may show that a major one is needed.
  for (int round = 0; round < 2 && scheduler_may_collect(); round++) {
    struct heap_snapshot snapshot = snapshot_take();
    struct collection_plan plan = policy_plan_collection(&policy, &snapshot, request_bytes);
    execute_plan(plan, CAUSE_ALLOCATION);
    if (plan.kind != PLAN_MINOR) return;
  }
}

static struct collection_plan plan_requested(enum plan_kind kind) {
  struct heap_snapshot snapshot = snapshot_take();
  return policy_plan_requested(&policy, &snapshot, kind);
}

void scheduler_collect_minor(enum collection_cause cause) {
  execute_plan(plan_requested(PLAN_MINOR), cause);
}

void scheduler_collect_full(enum collection_cause cause, bool compacts) {
  if (may_begin(cause)) collect_major(plan_requested(PLAN_MAJOR), cause, compacts);
}

void scheduler_begin_major(enum collection_cause cause) {
  if (concurrent_get_phase() != CYCLE_IDLE) return;
  struct heap_snapshot snapshot = snapshot_take();
  enum plan_reason reason = cause == CAUSE_PERIODIC ? REASON_QUIET_HEAP : REASON_NONE;
  execute_plan(policy_plan_major(&policy, &snapshot, reason), cause);
}

bool scheduler_try_minor(void) {
  struct heap_snapshot snapshot = snapshot_take();
  if (!policy_expects_minor_to_help(&policy, &snapshot)) return false;
  struct collection_plan plan = plan_requested(PLAN_MINOR);
  plan.reason = REASON_MEMORY_LIMIT;
  execute_plan(plan, CAUSE_ALLOCATION);
  return true;
}

bool scheduler_advance_cycle(void) {
  if (concurrent_get_phase() == CYCLE_IDLE || !scheduler_may_collect()) return false;
  execute_plan(plan_requested(PLAN_SLICE), CAUSE_CYCLE);
  return concurrent_get_phase() != CYCLE_IDLE;
}

void scheduler_end_cycle(bool abandons_marking) {
  if (concurrent_get_phase() == CYCLE_SWEEPING) run_slice(UINT64_MAX);
  if (abandons_marking) concurrent_abandon();
}

void scheduler_record_adjustment(size_t before_bytes) {
  if (before_bytes == heap.used_bytes) return;
  policy_record_adjustment(&policy, before_bytes, heap.used_bytes);
  scheduler_update();
}

void scheduler_refresh_sharing(void) {
  if (!heap.shared_below_epoch || concurrent_get_phase() != CYCLE_IDLE) return;
  size_t before_bytes = heap.used_bytes;
  sharing_refresh();
  scheduler_record_adjustment(before_bytes);
}

void scheduler_hint_heap_size(size_t size_bytes) {
  snapshot_raise_hint(size_bytes);
  scheduler_update();
}

size_t scheduler_get_hinted_bytes(void) {
  return snapshot_get_hinted_bytes();
}

void scheduler_report_external(ptrdiff_t change_bytes) {
  snapshot_report_external(change_bytes);
}

bool scheduler_is_in_cycle(void) {
  return concurrent_get_phase() != CYCLE_IDLE;
}

bool scheduler_after_fork(void) {
  snapshot_after_fork();
  struct heap_snapshot snapshot = snapshot_take();
  policy = policy_create_for_child(&policy, &snapshot);
  scheduler.process_cpu_ns = 0;
  scheduler.permanent_at_major_bytes = heap.permanent_bytes;
  scheduler.allocated_at_pause_bytes = threads_get_allocated_bytes();
  heap.resident_target_bytes = scheduler.target_bytes =
      policy_get_target_bytes(&policy, &snapshot) + heap.permanent_bytes;
  return needs_write_tracking();
}

void scheduler_run_deferred_work(void) {
  if (heap_lock_depth) return;
  if (has_collected) stacks_clear_stale_words();
  has_collected = false;
  if (LIKELY(!finalizers_are_due())) return;
  int saved_errno = errno;
  embedder.finalizers_due ? embedder.finalizers_due()
                          : finalizer_calls_run_automatically(BACKOFF_COLLECTIONS);
  errno = saved_errno;
}

struct scheduler_metrics scheduler_get_metrics(void) {
  size_t live_bytes = policy.major.live_bytes + policy.major.inherited_bytes;
  return (struct scheduler_metrics){
      .live_bytes = live_bytes,
      .tenured_bytes = saturating_subtract(live_bytes + policy.major.promoted_bytes,
                                           scheduler.permanent_at_major_bytes),
      .survivor_bytes = policy.minor.survivor_bytes,
      .target_bytes = scheduler.target_bytes,
      .allocated_at_pause_bytes = scheduler.allocated_at_pause_bytes,
      .tenuring_threshold = policy_get_tenuring_threshold(&policy, &settings)};
}
