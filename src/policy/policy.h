// The policy: when to collect, what kind of collection to run, and how much memory to return.
//
// It reads no clock, global or file, and starts nothing. The scheduler passes it snapshots of the
// heap and results of collections, and carries out its plans. Any sequence of inputs therefore
// replays exactly. Costs are CPU times, so a busy machine does not distort them.
#pragma once

#include "format/event_names.h"
#include "support/assertions.h"
#include "support/options.h"

enum concurrent_phase : uint8_t { CYCLE_IDLE, CYCLE_PREPARING, CYCLE_MARKING, CYCLE_SWEEPING };

enum policy_mode : uint8_t {
  POLICY_MAJOR_ONLY,   // Every collection traces the whole heap in one pause.
  POLICY_GENERATIONAL, // Minor collections run between those.
  POLICY_CONCURRENT,   // Minor collections, and major ones that mark beside the program.
};

struct heap_snapshot {
  const struct options *options;
  uint64_t now_ns;

  size_t used_bytes;           // In collectable objects, unusable holes and weak-table entries.
  size_t external_bytes;       // Reported by the program.
  size_t external_floor_bytes; // The minimum of that since the last pause.
  size_t limit_bytes;          // The most that used_bytes should reach.
  size_t cgroup_bytes;         // The heap's memory and the cgroup's free memory, or SIZE_MAX.
  size_t hinted_bytes;         // The heap size that the program expects to need.
  size_t root_bytes;
  size_t always_dirty_bytes; // Old memory that every minor collection must rescan.
  size_t callback_bytes;     // The part of that which only one thread can scan, by callbacks.
  size_t polled_bytes;       // Inherited memory whose page table entries every collection reads.
  size_t dirty_old_bytes;    // Old objects among the holes being filled, which count as dirty.
  size_t span_bytes, idle_bytes, resident_bytes, permanent_bytes;

  bool has_barrier_types, has_disclaim_callbacks;
  bool is_forked_worker;
  // The runtime's trace functions must see every survivor, and they also trace external memory.
  bool is_cooperative;
  unsigned mutator_count;
  size_t pool_count;         // Combinations of type and size class that have been used.
  unsigned max_worker_count; // By the CPUs and the options.

  enum concurrent_phase phase;
  bool is_marking_in_background;
  bool needs_pause;      // Concurrent marking can neither continue nor finish without one.
  uint64_t cycle_cpu_ns; // Spent on marking in the concurrent cycle so far.
};

enum plan_kind : uint8_t {
  PLAN_NONE,
  PLAN_MINOR,
  PLAN_MAJOR,            // In one pause.
  PLAN_START_CONCURRENT, // Begins a concurrent major collection.
  PLAN_SLICE,            // Prepares, marks or sweeps for it, without stopping other threads.
};

// As a tenuring threshold: every young object is promoted without being traced.
constexpr unsigned TENURE_UNTRACED = 0;

struct collection_plan {
  enum plan_kind kind;
  enum plan_reason reason;
  bool includes_inherited; // A worker's major collection also traces what it inherited.
  unsigned tenuring_threshold;
  size_t max_rescan_bytes; // With more dirty cards, it is as for TENURE_UNTRACED. Zero: no limit.
  unsigned worker_count;
  uint64_t mark_budget_ns; // For the concurrent cycle, in this slice or minor pause.
};

struct collection_result {
  enum plan_kind kind; // PLAN_START_CONCURRENT reports the whole cycle, when it ends.
  bool is_automatic;   // Allocation caused it, so it is a sample of the program's behaviour.
  unsigned worker_count;
  uint64_t duration_ns;
  uint64_t cycle_ns;       // The part of that spent on a concurrent cycle.
  uint64_t cpu_ns;         // Of all workers, without compaction and that part.
  uint64_t mark_cpu_ns;    // The part of that which grows with the nursery.
  uint64_t mutator_cpu_ns; // Since the previous pause.
  size_t before_bytes;     // used_bytes at the start.

  // Of a minor collection.
  bool is_traced;
  bool has_finalizable_survivors; // Some survivors are dead, and were kept for a callback.
  bool has_failed_remark;         // It tried to finish concurrent marking, and ran out of budget.
  size_t page_fault_count;        // Caused by write tracking since the previous pause.
  size_t rescanned_bytes;
  size_t dirty_old_bytes; // The part of that which lay among the holes that were filled.
  size_t new_survivor_bytes, aged_survivor_bytes, promoted_bytes;

  // Of a major collection.
  bool includes_inherited;
  size_t unfilled_bytes;           // In holes that no allocation had used by its start.
  size_t live_bytes, traced_bytes; // The second is the part that can hold references.
  size_t inherited_bytes;          // Live, and left out of those two.
};

// A sliding window of the program's demand for memory.
struct demand_window {
  uint64_t start_ns, allocated_at_start_bytes;
  size_t peak_span_bytes;
};

// Of a major collection in one pause.
struct parallelism_sample {
  double cpu_ns_per_byte, helper_count;
};

// Only the functions of this directory write it.
struct policy {
  struct {
    size_t live_bytes, traced_bytes, inherited_bytes;
    size_t floating_bytes; // Promoted during a concurrent cycle, and probably dead.
    size_t unfilled_bytes; // See struct collection_result.
    size_t promoted_bytes; // Since it ended.
    size_t after_bytes, external_bytes;
    size_t peak_bytes;           // A decaying maximum of the heap's size.
    double retained_share;       // The growth of the live data over that of the heap.
    double growth_ratio;         // Of the live data, since the one before.
    double cpu_ns_per_byte;      // Of traced data.
    double full_cpu_ns_per_byte; // As of the last one that included inherited data.
    uint64_t count, end_ns, full_end_ns;
  } major;
  struct {
    size_t after_bytes;
    uint64_t end_ns, duration_ns;
  } pause;
  struct {
    double efficiency;
    struct parallelism_sample previous;
    unsigned probe_delay;   // In major collections.
    unsigned starved_count; // Pauses to run without helpers, because those got no CPU.
  } parallelism;
  struct {
    // Exponentially decaying sums.
    double allocated_bytes, promoted_bytes, mutator_cpu_ns, pause_ns, elapsed_ns;
  } rate;
  struct {
    bool is_enabled;
    bool missed_pause_goal; // It was disabled although major pauses exceed the goal.
    double traded_weight;   // What meeting the goal was worth then.
    double loss_ns;         // Recent cost, less what it saved and what short pauses are worth.
    double probe_delay_ns;  // CPU time until it is tried again.
    unsigned failed_probe_count;
    size_t nursery_bytes, survivor_bytes, rescanned_bytes;
    uint64_t mark_cpu_ns;
  } minor;
  struct {
    unsigned ageing_delay, failed_probe_count; // The delay counts minor collections.
    unsigned wasted_trace_count;               // Consecutive.
    size_t untraced_allowance_bytes;
  } tenuring;
  struct {
    size_t start_bytes, start_external_bytes, promoted_bytes;
    double cost_ratio; // A cycle's CPU time over that predicted for one pause.
    uint64_t slice_end_ns;
    size_t slice_end_bytes; // Occupied at the end of the last slice or pause.
    unsigned failed_remark_count;
  } cycle;
  struct {
    struct demand_window current, previous;
    uint64_t allocated_bytes, last_ns;
    uint64_t holes_major_count; // The major collection whose holes were last decommitted.
    unsigned periodic_backoff;
    bool awaits_periodic_result;
    size_t periodic_before_bytes, periodic_after_bytes;
  } maintenance;
  size_t unmovable_gain_bytes; // What the last compaction was expected to free, and did not.
};

// ---- Collections

struct policy policy_create(uint64_t now_ns);

// A forked child takes all that it inherited to be alive.
struct policy policy_create_for_child(const struct policy *parent,
                                      const struct heap_snapshot *heap);

// What to do before allocating `request_bytes` more.
struct collection_plan policy_plan_collection(const struct policy *policy,
                                              const struct heap_snapshot *heap,
                                              size_t request_bytes);

// The details of a collection whose kind the program chose.
struct collection_plan policy_plan_requested(const struct policy *policy,
                                             const struct heap_snapshot *heap, enum plan_kind kind);

// An automatic major collection, in one pause or concurrent.
struct collection_plan policy_plan_major(const struct policy *policy,
                                         const struct heap_snapshot *heap, enum plan_reason reason);

// After an allocation has failed: whether a minor collection is worth trying before a major one.
bool policy_expects_minor_to_help(const struct policy *policy, const struct heap_snapshot *heap);

// `heap` is as the collection left it.
void policy_record_collection(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result);
void policy_record_cycle_start(struct policy *policy, const struct heap_snapshot *heap);

// used_bytes changed without any allocation or pause, as by a sweep or a fork.
void policy_record_adjustment(struct policy *policy, size_t before_bytes, size_t after_bytes);

// The last major collection counted these bytes as live, but they were freed right after it.
void policy_record_disclaimed(struct policy *policy, size_t freed_bytes);

// Writes must be tracked in every mode but POLICY_MAJOR_ONLY.
enum policy_mode policy_get_mode(const struct policy *policy, const struct heap_snapshot *heap);

// The used_bytes at which the next major collection is due.
size_t policy_get_target_bytes(const struct policy *policy, const struct heap_snapshot *heap);

unsigned policy_get_tenuring_threshold(const struct policy *policy, const struct options *options);

// The share of soft references to clear after a major collection, from 0 to 1. `limit_bytes` is
// SIZE_MAX if neither max-heap nor a cgroup sets one.
double policy_plan_soft_references(const struct policy *policy, size_t limit_bytes,
                                   size_t machine_bytes);

// The highest heap size to aim for, given max-heap and what the cgroup has room for (or SIZE_MAX).
size_t policy_plan_limit(size_t max_heap_bytes, size_t resident_bytes, size_t room_bytes);

// ---- Compaction

struct compaction_estimate {
  size_t freed_bytes, moved_bytes, span_count;
  size_t hard_limit_bytes; // The lower of max-heap and the cgroup's limit, or SIZE_MAX.
};

// With `ignores_pause_goal`, for a collection that the program asked for.
bool policy_should_compact(const struct policy *policy, const struct heap_snapshot *heap,
                           const struct compaction_estimate *estimate, bool ignores_pause_goal);

// `remaining_gain_bytes` is the estimate for the heap as the compaction left it.
void policy_record_compaction(struct policy *policy, size_t remaining_gain_bytes);
void policy_record_compaction_estimate(struct policy *policy, size_t gain_bytes);

// ---- Work that elapsed time calls for

struct maintenance_plan {
  bool starts_periodic_collection;
  bool is_allocation_slow; // Too slow to drive a concurrent cycle's slices.
  size_t decommit_bytes;   // Of idle blocks.
  bool decommits_holes;    // Starts a pass over the free pages inside spans.
  uint64_t budget_ns;
};

// `peak_span_bytes` is the most that spans have needed since the previous tick.
void policy_record_tick(struct policy *policy, const struct heap_snapshot *heap,
                        uint64_t allocated_bytes, size_t peak_span_bytes);

// An idle program can afford to finish what it starts. `is_fragmented` says that a collection would
// compact.
struct maintenance_plan policy_plan_maintenance(const struct policy *policy,
                                                const struct heap_snapshot *heap, bool is_idle,
                                                bool is_fragmented);
void policy_record_maintenance(struct policy *policy, const struct heap_snapshot *heap,
                               const struct maintenance_plan *plan);

// Whether a periodic collection is due if the heap is large or fragmented enough.
bool policy_is_quiet(const struct policy *policy, const struct heap_snapshot *heap);

uint64_t policy_get_tick_interval_ns(bool has_unfinished_work);

// How much to decommit after a collection that the program asked for.
size_t policy_plan_requested_decommit(const struct policy *policy,
                                      const struct heap_snapshot *heap);

// Whether the heap has grown far past its target while holes wait to be decommitted.
bool policy_is_decommit_behind(const struct policy *policy, const struct heap_snapshot *heap);

// Discards the recent peak, once a collection has shown that it is over.
void policy_reset_demand(struct policy *policy, const struct heap_snapshot *heap);
