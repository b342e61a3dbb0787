// The policy, driven by simulated programs. Every case is deterministic.
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "simulator.h"

#include <cmocka.h>

constexpr size_t GIB = 1024 * MIB;
constexpr uint64_t GOAL_NS = 10 * MILLISECOND_NS;

static const struct machine LAPTOP = {
    .cpu_count = 2, .mutator_count = 1, .slowdown = 1, .helper_efficiency = 0.6};
static const struct program SERVER = {.live_bytes = 400 * MIB,
                                      .allocation_ns_per_byte = 4,
                                      .survival_rate = 0.1,
                                      .faults_per_kib = 0.02};

static struct simulation simulation;
static const struct simulation_totals *const totals = &simulation.totals;

// Loads the data and warms up, and then runs the program with fresh totals.
static void measure(struct machine machine, struct program program, size_t allocated_bytes) {
  simulation_start(&simulation, machine);
  simulation_run(&simulation, program, 4 * program.live_bytes);
  simulation_reset_totals(&simulation);
  simulation_run(&simulation, program, allocated_bytes);
}

static void steady_program_meets_the_goal_in_bounded_memory(void **) {
  measure(LAPTOP, SERVER, 20 * GIB);
  assert_true(totals->cycle_count >= 3);
  assert_int_equal(totals->major_count, 0);
  assert_in_range(totals->longest_pause_ns, 1, GOAL_NS / 4);
  assert_in_range(totals->longest_slice_ns, 1, GOAL_NS / 10);
  assert_in_range(totals->peak_bytes, SERVER.live_bytes, SERVER.live_bytes / 10 * 17);
  assert_true(simulation_get_overhead(&simulation) < 0.08);
}

static void small_heap_stays_small_without_minor_collections(void **) {
  measure(LAPTOP, (struct program){.live_bytes = 128 * KIB, .allocation_ns_per_byte = 0.3}, GIB);
  assert_int_equal(totals->minor_count, 0);
  assert_in_range(totals->peak_bytes, MIB, 2 * MIB);
}

static void growing_heap_has_no_long_pause(void **) {
  simulation_start(&simulation, LAPTOP);
  simulation_run(&simulation,
                 (struct program){.live_bytes = 4 * GIB, .allocation_ns_per_byte = 0.5}, 4 * GIB);
  assert_in_range(totals->longest_pause_ns, 1, 2 * GOAL_NS);
  assert_true(totals->reason_counts[REASON_NURSERY_SURVIVES] > totals->minor_count / 2);
  assert_int_equal(totals->reason_counts[REASON_CONCURRENT_FAILURE], 0);
}

static void spike_is_returned_under_a_light_load(void **) {
  simulation_start(&simulation, LAPTOP);
  simulation_run(&simulation,
                 (struct program){.live_bytes = 500 * MIB, .allocation_ns_per_byte = 1}, 500 * MIB);
  assert_true(simulation.heap.resident_bytes >= 500 * MIB);
  uint64_t start_ns = simulation.heap.now_ns;
  simulation_run(&simulation,
                 (struct program){.live_bytes = 8 * MIB, .allocation_ns_per_byte = 100}, 96 * MIB);
  assert_in_range(simulation.heap.now_ns - start_ns, 9 * SECOND_NS, 11 * SECOND_NS);
  assert_true(totals->reason_counts[REASON_QUIET_HEAP] > 0);
  assert_in_range(simulation.heap.resident_bytes, 8 * MIB, 24 * MIB);
}

static void write_heavy_program_drops_minor_collections(void **) {
  struct program program = {.live_bytes = 100 * MIB,
                            .allocation_ns_per_byte = 1,
                            .survival_rate = 0.5,
                            .faults_per_kib = 16};
  measure(LAPTOP, program, 20 * GIB);
  double overhead = simulation_get_overhead(&simulation);
  assert_true(totals->reason_counts[REASON_MINORS_UNPROFITABLE] > totals->major_count * 9 / 10);

  simulation_start(&simulation, LAPTOP);
  simulation.options.generational = false;
  simulation_run(&simulation, program, 20 * GIB);
  assert_true(overhead < simulation_get_overhead(&simulation) + 0.02);
}

static void minor_collections_resume_when_the_writes_stop(void **) {
  struct program program = SERVER;
  program.faults_per_kib = 16;
  measure(LAPTOP, program, GIB);
  assert_int_equal(policy_get_mode(&simulation.policy, &simulation.heap), POLICY_MAJOR_ONLY);
  simulation_run(&simulation, SERVER, 16 * GIB);
  assert_int_equal(policy_get_mode(&simulation.policy, &simulation.heap), POLICY_CONCURRENT);
}

static void pauses_and_slices_leave_most_of_the_time_to_the_program(void **) {
  struct program program = {
      .live_bytes = 400 * MIB, .allocation_ns_per_byte = 4, .survival_rate = 0.5};
  measure(LAPTOP, program, 8 * GIB);
  assert_true(totals->cycle_count >= 3);
  assert_int_equal(totals->reason_counts[REASON_CONCURRENT_FAILURE], 0);
  assert_in_range(totals->longest_pause_ns, 1, GOAL_NS / 4);
  assert_true(simulation_get_overhead(&simulation) < 0.25);
}

static void strict_goal_is_never_traded_for_speed(void **) {
  struct program program = SERVER;
  program.faults_per_kib = 4;
  simulation_start(&simulation, LAPTOP);
  simulation.options.pause_goal_ns = GOAL_NS / 2;
  simulation_run(&simulation, program, 8 * GIB);
  assert_int_equal(policy_get_mode(&simulation.policy, &simulation.heap), POLICY_CONCURRENT);
  assert_in_range(totals->longest_pause_ns, 1, GOAL_NS);
}

static void heap_near_its_limit_stays_below_it(void **) {
  struct machine machine = LAPTOP;
  machine.limit_bytes = 460 * MIB;
  measure(machine, SERVER, 10 * GIB);
  assert_in_range(totals->peak_bytes, SERVER.live_bytes, machine.limit_bytes + 4 * MIB);
  assert_true(totals->cycle_count + totals->major_count > 10);
}

static void forked_worker_rarely_traces_what_it_inherited(void **) {
  measure(LAPTOP, SERVER, GIB);
  simulation_fork(&simulation);
  simulation_reset_totals(&simulation);
  struct program worker = SERVER;
  worker.survival_rate = 0.01;
  simulation_run(&simulation, worker, 8 * GIB);
  assert_true(totals->major_count > 0);
  assert_int_equal(totals->inherited_count, 0);
  assert_in_range(totals->peak_bytes - SERVER.live_bytes, 1, 6 * MIB);
  simulation_run(&simulation, worker, 48 * GIB);
  assert_int_equal(totals->inherited_count, 1);
}

static void starved_program_keeps_its_nursery_and_drops_helpers(void **) {
  struct program program = {
      .live_bytes = 30 * MIB, .allocation_ns_per_byte = 0.5, .survival_rate = 0.05};
  measure(LAPTOP, program, 20 * GIB);
  double idle_overhead = simulation_get_overhead(&simulation);
  unsigned idle_minor_count = totals->minor_count;

  struct machine machine = LAPTOP;
  machine.slowdown = 4;
  measure(machine, program, 20 * GIB);
  assert_in_range(totals->minor_count, idle_minor_count / 2, 2 * idle_minor_count);
  assert_true(simulation_get_overhead(&simulation) < idle_overhead + 0.02);
  assert_true(totals->parallel_count <= (totals->minor_count + totals->major_count) / 8);
}

static void helpers_are_used_only_while_they_shorten_pauses(void **) {
  struct program program = {.live_bytes = 16 * MIB,
                            .allocation_ns_per_byte = 1,
                            .survival_rate = 0.5,
                            .faults_per_kib = 1};
  struct machine machine = LAPTOP;
  machine.helper_efficiency = 0.1;
  measure(machine, program, 4 * GIB);
  assert_in_range(totals->parallel_count, 1, totals->major_count / 8);

  simulation.machine.helper_efficiency = 0.9;
  simulation_run(&simulation, program, GIB);
  simulation_reset_totals(&simulation);
  simulation_run(&simulation, program, 4 * GIB);
  assert_true(totals->parallel_count >= totals->major_count * 7 / 8);
}

static void helpers_that_mark_for_a_cycle_do_not_count_as_starved(void **) {
  simulation_start(&simulation, LAPTOP);
  struct collection_result remark = {.kind = PLAN_MINOR,
                                     .worker_count = 2,
                                     .duration_ns = 5 * MILLISECOND_NS,
                                     .cycle_ns = 4 * MILLISECOND_NS,
                                     .cpu_ns = 2 * MILLISECOND_NS};
  policy_record_collection(&simulation.policy, &simulation.heap, &remark);
  assert_int_equal(simulation.policy.parallelism.starved_count, 0);
  remark.cpu_ns = MILLISECOND_NS;
  policy_record_collection(&simulation.policy, &simulation.heap, &remark);
  assert_int_not_equal(simulation.policy.parallelism.starved_count, 0);
}

static size_t get_target_beside_holes(size_t live_bytes, size_t unfilled_bytes) {
  simulation_start(&simulation, LAPTOP);
  simulation.heap.used_bytes = live_bytes;
  policy_record_collection(&simulation.policy, &simulation.heap,
                           &(struct collection_result){.kind = PLAN_MAJOR,
                                                       .unfilled_bytes = unfilled_bytes,
                                                       .live_bytes = live_bytes,
                                                       .traced_bytes = live_bytes});
  return policy_get_target_bytes(&simulation.policy, &simulation.heap);
}

static void unfilled_holes_lower_the_target_by_at_most_the_base_headroom(void **) {
  size_t target_bytes = get_target_beside_holes(24 * MIB, 0);
  assert_int_equal(get_target_beside_holes(24 * MIB, 4 * MIB), target_bytes);
  assert_int_equal(get_target_beside_holes(24 * MIB, 6 * MIB), target_bytes - 2 * MIB);
  assert_int_equal(get_target_beside_holes(24 * MIB, GIB), target_bytes - 4 * MIB);
}

static void many_cores_share_the_work_and_get_a_larger_nursery(void **) {
  struct machine machine = {
      .cpu_count = 64, .mutator_count = 64, .slowdown = 1, .helper_efficiency = 0.6};
  struct program program = SERVER;
  program.live_bytes = 8 * GIB;
  measure(machine, program, 200 * GIB);
  printf(
      "64 cores: longest pause %.1f ms, %u workers, nursery %zu MiB, overhead %.1f%%, peak %.2fx\n",
      (double)totals->longest_pause_ns / 1e6, totals->most_workers,
      simulation.policy.minor.nursery_bytes / MIB, 100 * simulation_get_overhead(&simulation),
      (double)totals->peak_bytes / (double)program.live_bytes);
  assert_true(totals->most_workers >= 4);
  assert_true(simulation.policy.minor.nursery_bytes >= 16 * MIB);
  assert_in_range(totals->longest_pause_ns, 1, GOAL_NS);
  assert_in_range(totals->peak_bytes, program.live_bytes, 2 * program.live_bytes);
}

static void slow_allocation_gets_less_headroom(void **) {
  struct program program = SERVER;
  measure(LAPTOP, program, GIB);
  size_t fast_target_bytes = policy_get_target_bytes(&simulation.policy, &simulation.heap);
  program.allocation_ns_per_byte = 200;
  simulation_run(&simulation, program, GIB);
  assert_true(policy_get_target_bytes(&simulation.policy, &simulation.heap) <
              fast_target_bytes - 64 * MIB);
}

static void replay_gives_the_same_decisions(void **) {
  measure(LAPTOP, SERVER, 4 * GIB);
  struct simulation_totals first = *totals;
  measure(LAPTOP, SERVER, 4 * GIB);
  assert_memory_equal(first.reason_counts, totals->reason_counts, sizeof first.reason_counts);
  assert_int_equal(first.collector_cpu_ns, totals->collector_cpu_ns);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steady_program_meets_the_goal_in_bounded_memory),
      cmocka_unit_test(small_heap_stays_small_without_minor_collections),
      cmocka_unit_test(growing_heap_has_no_long_pause),
      cmocka_unit_test(spike_is_returned_under_a_light_load),
      cmocka_unit_test(write_heavy_program_drops_minor_collections),
      cmocka_unit_test(minor_collections_resume_when_the_writes_stop),
      cmocka_unit_test(pauses_and_slices_leave_most_of_the_time_to_the_program),
      cmocka_unit_test(strict_goal_is_never_traded_for_speed),
      cmocka_unit_test(heap_near_its_limit_stays_below_it),
      cmocka_unit_test(forked_worker_rarely_traces_what_it_inherited),
      cmocka_unit_test(starved_program_keeps_its_nursery_and_drops_helpers),
      cmocka_unit_test(helpers_are_used_only_while_they_shorten_pauses),
      cmocka_unit_test(helpers_that_mark_for_a_cycle_do_not_count_as_starved),
      cmocka_unit_test(unfilled_holes_lower_the_target_by_at_most_the_base_headroom),
      cmocka_unit_test(many_cores_share_the_work_and_get_a_larger_nursery),
      cmocka_unit_test(slow_allocation_gets_less_headroom),
      cmocka_unit_test(replay_gives_the_same_decisions),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
