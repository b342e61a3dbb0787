#include "policy/parallelism.h"

#include "policy/parameters.h"

// A pause that stops several mutators would otherwise leave their CPUs idle.
static unsigned get_worker_limit(const struct policy *policy, const struct heap_snapshot *heap,
                                 double work_ns, bool is_major) {
  const typeof(policy->parallelism) *state = &policy->parallelism;
  // Helpers could only hand objects with callbacks back.
  if (state->starved_count || 2 * heap->callback_bytes > heap->used_bytes) return 1;
  // The further a pause exceeds the goal, the less its helpers must gain.
  double goal_ratio = work_ns / (double)heap->options->pause_goal_ns;
  double overrun_share = clamp_ratio((goal_ratio - 1) / (FULL_TOLERANCE_GOALS - 1), 0, 1);
  bool is_profitable = state->efficiency >= MIN_HELPER_EFFICIENCY * (1 - overrun_share);
  bool is_probe =
      is_major && !state->probe_delay && (!is_profitable || goal_ratio < MAX_GOAL_OVERRUN);
  return is_profitable != is_probe
             ? heap->max_worker_count
             : (unsigned)min_size(heap->mutator_count, heap->max_worker_count);
}

unsigned parallelism_choose_worker_count(const struct policy *policy,
                                         const struct heap_snapshot *heap, double work_ns,
                                         bool is_major) {
  if (heap->options->mode == MODE_PARALLEL) return heap->max_worker_count;
  return (unsigned)clamp_size((size_t)(work_ns / (double)WORK_PER_WORKER_NS), 1,
                              get_worker_limit(policy, heap, work_ns, is_major));
}

double parallelism_predict_speedup(const struct policy *policy, unsigned worker_count) {
  return 1 + policy->parallelism.efficiency * (worker_count - 1);
}

size_t parallelism_get_work_bytes(const struct collection_result *result) {
  return result->traced_bytes + FIXED_MAJOR_COST_BYTES +
         (result->includes_inherited ? result->inherited_bytes : 0);
}

static void measure_efficiency(struct policy *policy, const struct collection_result *result,
                               double helper_count) {
  typeof(policy->parallelism) *state = &policy->parallelism;
  struct parallelism_sample sample = {
      (double)result->cpu_ns / (double)parallelism_get_work_bytes(result), helper_count};
  struct parallelism_sample serial = helper_count ? state->previous : sample;
  struct parallelism_sample parallel = helper_count ? sample : state->previous;
  if (serial.cpu_ns_per_byte && !serial.helper_count &&
      parallel.helper_count >= MIN_MEASURED_HELPERS) {
    double speedup =
        (1 + parallel.helper_count) * serial.cpu_ns_per_byte / parallel.cpu_ns_per_byte;
    state->efficiency =
        (state->efficiency + clamp_ratio((speedup - 1) / parallel.helper_count, 0, 1)) / 2;
  }
  state->previous = sample;
  state->probe_delay = state->probe_delay ? state->probe_delay - 1 : PARALLELISM_PROBE_INTERVAL;
}

struct collection_result parallelism_record_pause(struct policy *policy,
                                                  const struct collection_result *result) {
  typeof(policy->parallelism) *state = &policy->parallelism;
  uint64_t measured_ns = result->duration_ns - result->cycle_ns; // What cpu_ns covers.
  double helper_count =                                          // The mean number that ran.
      clamp_ratio((double)result->cpu_ns / (double)(measured_ns + 1) - 1, 0,
                  (double)saturating_subtract(result->worker_count, 1));
  bool is_starved = result->worker_count > 1 && result->duration_ns > 2 * WORK_PER_WORKER_NS &&
                    helper_count < STARVED_HELPERS;
  state->starved_count =
      is_starved ? STARVED_PAUSE_COUNT : (unsigned)saturating_subtract(state->starved_count, 1);
  if (result->kind == PLAN_MAJOR && result->cpu_ns > 2 * WORK_PER_WORKER_NS)
    measure_efficiency(policy, result, helper_count);
  double work_ratio = (1 + state->efficiency * helper_count) / (1 + helper_count);
  struct collection_result converted = *result;
  converted.cpu_ns = (uint64_t)((double)result->cpu_ns * work_ratio);
  converted.mark_cpu_ns = (uint64_t)((double)result->mark_cpu_ns * work_ratio);
  return converted;
}
