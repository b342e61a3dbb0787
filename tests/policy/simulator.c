#include "simulator.h"

constexpr size_t STEP_BYTES = 128 * KIB;
constexpr double MARK_NS_PER_BYTE = 0.4;
constexpr double FIXED_PAUSE_NS = 50000;
constexpr double FAULT_NS = 1500; // Charged to the mutator.
constexpr double RESCAN_NS_PER_PAGE = 400;

void simulation_start(struct simulation *simulation, struct machine machine) {
  *simulation = (struct simulation){.policy = policy_create(0), .machine = machine};
  options_set_defaults(&simulation->options);
  simulation->heap = (struct heap_snapshot){.options = &simulation->options,
                                            .limit_bytes = machine.limit_bytes ? machine.limit_bytes
                                                                               : (size_t)1 << 40,
                                            .cgroup_bytes = SIZE_MAX,
                                            .mutator_count = machine.mutator_count,
                                            .max_worker_count = machine.cpu_count};
}

void simulation_reset_totals(struct simulation *simulation) {
  simulation->totals = (struct simulation_totals){};
}

double simulation_get_overhead(const struct simulation *simulation) {
  const struct simulation_totals *totals = &simulation->totals;
  return (double)totals->collector_cpu_ns /
         (double)(totals->collector_cpu_ns + totals->mutator_cpu_ns);
}

static unsigned count_running_helpers(const struct simulation *simulation, unsigned worker_count) {
  return simulation->machine.slowdown > 1 ? 0 : worker_count - 1;
}

static double get_speedup(const struct simulation *simulation, unsigned worker_count) {
  return 1 +
         simulation->machine.helper_efficiency * count_running_helpers(simulation, worker_count);
}

// Every worker runs for the whole pause.
static uint64_t get_cpu_ns(const struct simulation *simulation, double work_ns,
                           unsigned worker_count) {
  return (uint64_t)(work_ns * (1 + count_running_helpers(simulation, worker_count)) /
                    get_speedup(simulation, worker_count));
}

static uint64_t spend_cpu(struct simulation *simulation, double work_ns, unsigned worker_count) {
  double slowdown = simulation->machine.slowdown;
  uint64_t duration_ns = (uint64_t)(work_ns * slowdown / get_speedup(simulation, worker_count));
  simulation->heap.now_ns += duration_ns;
  simulation->totals.collector_cpu_ns += get_cpu_ns(simulation, work_ns, worker_count);
  return duration_ns;
}

static void record_pause(struct simulation *simulation, const struct collection_plan *plan,
                         struct collection_result result, double cpu_ns, double cycle_cpu_ns) {
  struct simulation_totals *totals = &simulation->totals;
  result.kind = plan->kind;
  result.is_automatic = true;
  result.worker_count = plan->worker_count;
  result.duration_ns = spend_cpu(simulation, cpu_ns + cycle_cpu_ns, plan->worker_count);
  result.cycle_ns = (uint64_t)((double)result.duration_ns * cycle_cpu_ns / (cpu_ns + cycle_cpu_ns));
  result.cpu_ns = get_cpu_ns(simulation, cpu_ns, plan->worker_count);
  result.mark_cpu_ns = get_cpu_ns(simulation, (double)result.mark_cpu_ns, plan->worker_count);
  result.mutator_cpu_ns = simulation->mutator_since_pause_ns;
  totals->longest_pause_ns = max_size(totals->longest_pause_ns, result.duration_ns);
  totals->most_workers = (unsigned)max_size(totals->most_workers, plan->worker_count);
  totals->parallel_count += plan->worker_count > 1;
  simulation->mutator_since_pause_ns = 0;
  simulation->young_bytes = simulation->young_live_bytes = simulation->young_fault_count = 0;
  policy_record_collection(&simulation->policy, &simulation->heap, &result);
}

static struct collection_result describe_major(const struct simulation *simulation,
                                               bool includes_inherited) {
  size_t inherited_bytes =
      simulation->heap.is_forked_worker ? simulation->policy.major.inherited_bytes : 0;
  size_t own_bytes = saturating_subtract(simulation->live_bytes, inherited_bytes);
  return (struct collection_result){.includes_inherited = includes_inherited,
                                    .live_bytes = own_bytes,
                                    .traced_bytes = own_bytes,
                                    .inherited_bytes = inherited_bytes};
}

static double get_major_cpu_ns(const struct collection_result *result) {
  return FIXED_PAUSE_NS +
         MARK_NS_PER_BYTE * (double)(result->traced_bytes +
                                     (result->includes_inherited ? result->inherited_bytes : 0));
}

static void run_major(struct simulation *simulation, const struct collection_plan *plan) {
  struct collection_result result = describe_major(simulation, plan->includes_inherited);
  result.before_bytes = simulation->heap.used_bytes;
  simulation->heap.used_bytes = simulation->live_bytes;
  simulation->heap.phase = CYCLE_IDLE;
  simulation->heap.needs_pause = false;
  simulation->totals.major_count++;
  record_pause(simulation, plan, result, get_major_cpu_ns(&result), 0);
}

static void start_cycle(struct simulation *simulation, const struct collection_plan *plan) {
  struct collection_result result = describe_major(simulation, plan->includes_inherited);
  simulation->cycle_includes_inherited = plan->includes_inherited;
  simulation->cycle_work_ns = get_major_cpu_ns(&result);
  simulation->cycle_done_ns = 0;
  simulation->cycle_garbage_bytes = saturating_subtract(
      simulation->heap.used_bytes - simulation->young_bytes, simulation->live_bytes);
  simulation->heap.phase = CYCLE_MARKING;
  simulation->heap.cycle_cpu_ns = 0;
  policy_record_cycle_start(&simulation->policy, &simulation->heap);
}

// Returns the CPU time that it used.
static double mark_concurrently(struct simulation *simulation, uint64_t budget_ns) {
  double left_ns = simulation->cycle_work_ns - simulation->cycle_done_ns;
  double cpu_ns = (double)budget_ns < left_ns ? (double)budget_ns : left_ns;
  simulation->cycle_done_ns += cpu_ns;
  simulation->heap.cycle_cpu_ns = (uint64_t)simulation->cycle_done_ns;
  simulation->heap.needs_pause = cpu_ns == left_ns;
  return cpu_ns;
}

static void finish_cycle(struct simulation *simulation) {
  struct heap_snapshot *heap = &simulation->heap;
  size_t before_bytes = heap->used_bytes;
  heap->used_bytes -= simulation->cycle_garbage_bytes;
  heap->phase = CYCLE_IDLE;
  heap->needs_pause = false;
  policy_record_adjustment(&simulation->policy, before_bytes, heap->used_bytes);
  struct collection_result result =
      describe_major(simulation, simulation->cycle_includes_inherited);
  result.kind = PLAN_START_CONCURRENT;
  result.live_bytes = result.traced_bytes = heap->used_bytes - result.inherited_bytes;
  result.cpu_ns = (uint64_t)simulation->cycle_work_ns;
  simulation->totals.cycle_count++;
  policy_record_collection(&simulation->policy, heap, &result);
}

static void run_minor(struct simulation *simulation, const struct collection_plan *plan) {
  struct heap_snapshot *heap = &simulation->heap;
  bool is_traced = plan->tenuring_threshold != TENURE_UNTRACED;
  size_t survivor_bytes = is_traced ? simulation->young_live_bytes : simulation->young_bytes;
  double mark_ns = (is_traced ? MARK_NS_PER_BYTE * (double)survivor_bytes : 0) +
                   RESCAN_NS_PER_PAGE * (double)simulation->young_fault_count;
  struct collection_result result = {.before_bytes = heap->used_bytes,
                                     .is_traced = is_traced,
                                     .mark_cpu_ns = (uint64_t)mark_ns,
                                     .page_fault_count = simulation->young_fault_count,
                                     .new_survivor_bytes = survivor_bytes,
                                     .promoted_bytes = survivor_bytes};
  heap->used_bytes -= simulation->young_bytes - survivor_bytes;
  double cycle_ns = plan->mark_budget_ns ? mark_concurrently(simulation, plan->mark_budget_ns) : 0;
  simulation->totals.minor_count++;
  record_pause(simulation, plan, result, FIXED_PAUSE_NS + mark_ns, cycle_ns);
  if (plan->mark_budget_ns && heap->needs_pause) finish_cycle(simulation);
}

static void run_slice(struct simulation *simulation, const struct collection_plan *plan) {
  uint64_t duration_ns =
      spend_cpu(simulation, mark_concurrently(simulation, plan->mark_budget_ns), 1);
  simulation->totals.longest_slice_ns = max_size(simulation->totals.longest_slice_ns, duration_ns);
  policy_record_collection(&simulation->policy, &simulation->heap,
                           &(struct collection_result){.kind = PLAN_SLICE});
}

static void execute_plan(struct simulation *simulation, const struct collection_plan *plan) {
  simulation->totals.reason_counts[plan->reason] += plan->kind != PLAN_NONE;
  simulation->totals.inherited_count +=
      plan->includes_inherited && simulation->heap.is_forked_worker;
  if (plan->kind == PLAN_MINOR) run_minor(simulation, plan);
  if (plan->kind == PLAN_MAJOR) run_major(simulation, plan);
  if (plan->kind == PLAN_START_CONCURRENT) start_cycle(simulation, plan);
  if (plan->kind == PLAN_SLICE) run_slice(simulation, plan);
}

static void allocate_step(struct simulation *simulation, struct program program) {
  struct heap_snapshot *heap = &simulation->heap;
  bool is_loading = simulation->live_bytes < program.live_bytes;
  simulation->live_bytes = is_loading ? simulation->live_bytes + STEP_BYTES : program.live_bytes;
  simulation->young_bytes += STEP_BYTES;
  simulation->young_live_bytes += (size_t)((is_loading ? 1 : program.survival_rate) * STEP_BYTES);
  simulation->allocated_bytes += STEP_BYTES;
  heap->used_bytes += STEP_BYTES;
  double cpu_ns = program.allocation_ns_per_byte * STEP_BYTES, fault_ns = 0;
  if (!is_loading && policy_get_mode(&simulation->policy, heap) != POLICY_MAJOR_ONLY) {
    size_t fault_count = (size_t)(program.faults_per_kib * STEP_BYTES / KIB);
    simulation->young_fault_count += fault_count;
    fault_ns = FAULT_NS * (double)fault_count;
  }
  simulation->mutator_since_pause_ns += (uint64_t)(cpu_ns + fault_ns);
  simulation->totals.mutator_cpu_ns += (uint64_t)cpu_ns;
  simulation->totals.collector_cpu_ns += (uint64_t)fault_ns;
  heap->now_ns +=
      (uint64_t)((cpu_ns + fault_ns) * simulation->machine.slowdown / heap->mutator_count);
  simulation->totals.peak_bytes = max_size(simulation->totals.peak_bytes, heap->used_bytes);
}

// Free blocks stay resident until the policy decommits them.
static void run_maintenance(struct simulation *simulation) {
  struct heap_snapshot *heap = &simulation->heap;
  heap->span_bytes = heap->used_bytes;
  heap->resident_bytes = max_size(heap->resident_bytes, heap->span_bytes);
  heap->idle_bytes = heap->resident_bytes - heap->span_bytes;
  if (heap->now_ns < simulation->next_tick_ns) return;
  policy_record_tick(&simulation->policy, heap, simulation->allocated_bytes, heap->span_bytes);
  struct maintenance_plan plan = policy_plan_maintenance(&simulation->policy, heap, false, false);
  policy_record_maintenance(&simulation->policy, heap, &plan);
  heap->resident_bytes -= plan.decommit_bytes;
  heap->idle_bytes -= plan.decommit_bytes;
  simulation->next_tick_ns = heap->now_ns + policy_get_tick_interval_ns(heap->phase != CYCLE_IDLE);
  if (!plan.starts_periodic_collection) return;
  struct collection_plan collection =
      policy_plan_major(&simulation->policy, heap, REASON_QUIET_HEAP);
  execute_plan(simulation, &collection);
}

void simulation_run(struct simulation *simulation, struct program program, size_t allocated_bytes) {
  for (size_t step = 0; step < allocated_bytes / STEP_BYTES; step++) {
    allocate_step(simulation, program);
    run_maintenance(simulation);
    struct collection_plan plan = policy_plan_collection(&simulation->policy, &simulation->heap, 0);
    execute_plan(simulation, &plan);
  }
}

void simulation_fork(struct simulation *simulation) {
  struct collection_plan plan =
      policy_plan_requested(&simulation->policy, &simulation->heap, PLAN_MAJOR);
  execute_plan(simulation, &plan);
  simulation->heap.is_forked_worker = true;
  simulation->policy = policy_create_for_child(&simulation->policy, &simulation->heap);
}
