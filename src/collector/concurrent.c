#include "collector/concurrent.h"

#include "platform/clock.h"
#include "trace/background_marker.h"
#include "trace/marking.h"
#include "trace/precleaning.h"
#include "weak/liveness.h"

constexpr size_t SPANS_PER_CLOCK_READ = 128;

static struct {
  enum concurrent_phase phase;
  struct event event;
  struct collection_result result;
  size_t cursor; // Spans from this block up have been prepared or swept.
  bool has_visited_roots;
  bool is_out_of_work; // A slice found none, and no pause has added any since.
  bool has_precleaned;
  uint64_t start_cpu_ns;
} cycle;

static uint64_t slice_cpu_ns;

enum concurrent_phase concurrent_get_phase(void) {
  return cycle.phase;
}

static void set_phase(enum concurrent_phase phase) {
  cycle.phase = phase;
  cycle.cursor = heap.block_count;
  liveness_set_marking_old(concurrent_is_tracing());
  background_marker_enable(phase == CYCLE_MARKING);
}

uint64_t concurrent_get_cpu_ns(void) {
  return slice_cpu_ns + background_marker_get_cpu_ns();
}

uint64_t concurrent_get_cycle_cpu_ns(void) {
  return concurrent_get_cpu_ns() - cycle.start_cpu_ns + cycle.event.phase_ns[PHASE_CYCLE];
}

void concurrent_start(const struct collection_plan *plan, enum collection_cause cause) {
  ASSERT(cycle.phase == CYCLE_IDLE);
  cycle = (typeof(cycle)){
      .event = {.kind = EVENT_CYCLE,
                .collection = plan->includes_inherited ? COLLECTION_FULL : COLLECTION_UNSHARED,
                .cause = cause,
                .reason = plan->reason,
                .start_ns = clock_now_ns(),
                .before_bytes = heap.used_bytes},
      .result = {.kind = PLAN_START_CONCURRENT, .includes_inherited = plan->includes_inherited},
      .start_cpu_ns = concurrent_get_cpu_ns()};
  set_phase(CYCLE_PREPARING);
}

static void finish_preparing(void) {
  trace_begin(&old_trace, major_get_targets(cycle.event.collection));
  old_trace.skips_old_entries = true;
  precleaning_begin();
  set_phase(CYCLE_MARKING);
}

static void finish_sweeping(void) {
  set_phase(CYCLE_IDLE);
  struct event *event = &cycle.event;
  event->duration_ns = clock_now_ns() - event->start_ns;
  event->after_bytes = heap.used_bytes;
  event->phase_ns[PHASE_MARK] = concurrent_get_cpu_ns() - cycle.start_cpu_ns;
  cycle.result.duration_ns = event->duration_ns;
  cycle.result.cpu_ns = concurrent_get_cycle_cpu_ns();
  cycle.result.rescanned_bytes = old_trace.rescanned_bytes;
}

// Returns whether it has passed the lowest span.
static bool process_spans(uint64_t deadline_ns) {
  for (size_t count = 1; (cycle.cursor = block_set_previous(BLOCKS_SPAN_START, cycle.cursor));
       count++) {
    if (cycle.phase == CYCLE_PREPARING)
      major_prepare_span(cycle.cursor, cycle.event.collection);
    else
      major_sweep_span(cycle.cursor, cycle.event.collection, &cycle.result);
    if (count % SPANS_PER_CLOCK_READ == 0 && clock_now_ns() >= deadline_ns) return false;
  }
  return true;
}

static bool is_background_busy(void) {
  return heap.marker_running && !background_marker_is_out_of_work();
}

// Returns whether it found entries to test.
static bool preclean_entries(struct marker *marker) {
  cycle.has_precleaned = !precleaning_step(marker);
  return !cycle.has_precleaned;
}

// An entry that is tested before its objects are marked is left to the final pause.
static bool preclean_once_marked(struct marker *marker) {
  return cycle.has_visited_roots && !is_background_busy() && !trace_has_deferred_work(&old_trace) &&
         preclean_entries(marker);
}

bool concurrent_run_slice(uint64_t budget_ns) {
  ASSERT(cycle.phase != CYCLE_IDLE && !is_world_stopped);
  uint64_t deadline_ns = clock_get_deadline_ns(clock_now_ns(), budget_ns);
  if (cycle.phase == CYCLE_MARKING) {
    uint64_t start_cpu_ns = clock_read_thread_cpu_ns();
    cycle.is_out_of_work = !marking_drain_slice(&old_trace, deadline_ns, preclean_once_marked);
    slice_cpu_ns += clock_read_thread_cpu_ns() - start_cpu_ns;
  } else if (process_spans(deadline_ns)) {
    cycle.phase == CYCLE_PREPARING ? finish_preparing() : finish_sweeping();
  }
  return cycle.phase == CYCLE_IDLE;
}

const struct collection_result *concurrent_get_result(void) {
  return &cycle.result;
}

const struct event *concurrent_get_event(void) {
  return &cycle.event;
}

bool concurrent_is_marking_in_background(void) {
  return cycle.has_precleaned ? heap.marker_running : is_background_busy();
}

bool concurrent_needs_pause(void) {
  bool is_out_of_work = heap.marker_running ? !is_background_busy() : cycle.is_out_of_work;
  return cycle.phase == CYCLE_MARKING &&
         (!cycle.has_visited_roots ||
          (is_out_of_work && (cycle.has_precleaned || trace_has_deferred_work(&old_trace))));
}

static bool finish_trace(uint64_t deadline_ns) {
  while (marking_drain_until(&old_trace, deadline_ns)) {
    if (!preclean_entries(marking_get_coordinator(&old_trace))) return true;
    if (clock_now_ns() < deadline_ns) continue;
    marking_drain_until(&old_trace, 0); // Moves what was just marked to the trace's pool.
    break;
  }
  return false;
}

bool concurrent_mark_in_pause(struct pause *pause, uint64_t budget_ns) {
  uint64_t start_ns = pause->phase_start_ns;
  uint64_t deadline_ns = clock_get_deadline_ns(start_ns, budget_ns);
  bool is_remark = budget_ns && cycle.has_visited_roots && !old_trace.deferred.count;
  bool is_complete = false;
  if (!cycle.has_visited_roots && budget_ns != UINT64_MAX) pause->event.reason = cycle.event.reason;
  if (!cycle.has_visited_roots || (budget_ns && marking_drain_until(&old_trace, deadline_ns))) {
    marking_reach_roots(&old_trace);
    is_complete = finish_trace(deadline_ns);
    cycle.has_visited_roots = true;
  }
  cycle.is_out_of_work = false;
  pause_end_phase(pause, PHASE_CYCLE);
  cycle.event.phase_ns[PHASE_CYCLE] += pause->phase_start_ns - start_ns;
  if (!is_complete) return is_remark;
  major_finish_marking(pause, cycle.event.collection);
  pause->event.finished_cycle = true;
  cycle.result.before_bytes = heap.used_bytes;
  set_phase(CYCLE_SWEEPING);
  return false;
}

void concurrent_abandon(void) {
  if (!concurrent_is_tracing()) return;
  set_phase(CYCLE_IDLE);
  trace_abandon(&old_trace);
  heap_clear_bitmap(BITMAP_OLD_UNMARKED);
}
