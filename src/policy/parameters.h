// Every constant of the policy, with its unit in its name and its reason beside it.
#pragma once

#include "support/basics.h"

// ---- Heap size

// MemBalancer's exchange rate. At its optimum, major collections take headroom / this of the CPU
// time: 1% with 80 MiB of headroom.
constexpr double MEMORY_PRICE_BYTES = 8.0 * 1024 * MIB;
// Headroom that does not depend on the growth factor. A tiny heap gets the first, which keeps it
// inside the small pages at the heap's start. Resources behind disclaim callbacks are scarcer.
constexpr size_t MIN_BASE_HEADROOM_BYTES = 1280 * KIB;
constexpr size_t MAX_BASE_HEADROOM_BYTES = 4 * MIB;
constexpr size_t DISCLAIM_HEADROOM_BYTES = 1 * MIB;
// Each pool costs every collection some time, and keeps a page resident anyway.
constexpr size_t POOL_HEADROOM_BYTES = 4 * KIB;
constexpr size_t LIMIT_HEADROOM_BYTES = 256 * KIB; // What is left to a heap at its limit.
constexpr unsigned UNTRACED_DISCOUNT = 4;          // Data without references costs less to collect.
constexpr unsigned ROOT_DISCOUNT = 2;              // Roots are read in sequence.
// Live bytes for each byte in holes that stay unused.
constexpr unsigned USUAL_HOLE_DIVISOR = 6;
// Shares of the memory that live data leaves in the cgroup: for the target, and for a late cycle.
// Survivors scattered over a heap that filled the cgroup would leave no block for other sizes.
constexpr double CGROUP_TARGET_SHARE = 0.55;
constexpr double CGROUP_LIMIT_SHARE = 0.66;
// Bounds on automatic headroom, per byte of live data. libgc's is two thirds, and its block headers
// add a tenth, so a steady heap stays within libgc's memory at the highest of these.
constexpr double MIN_HEADROOM_RATIO = 0.3;
constexpr double GROWING_HEADROOM_RATIO = 0.6;
constexpr double STEADY_HEADROOM_RATIO = 0.9;
// The most that live data grows between two major collections of a steady heap.
constexpr double STEADY_GROWTH = 1.05;
constexpr double MIN_RETAINED_SHARE = 0.25; // Of promoted bytes: a steady heap may start to grow.
constexpr double MAX_GROWTH_RATIO = 2;      // Also assumed until it is measured.
// Memory that the heap has lately had adds nothing to its peak. It is reused up to this ratio.
constexpr double REUSED_HEADROOM_RATIO = 3;
constexpr double PEAK_DECAY = 0.99; // For each major collection.

// ---- Costs, until they are measured or where they cannot be

constexpr double INITIAL_CPU_NS_PER_BYTE = 0.3;
constexpr size_t FIXED_MAJOR_COST_BYTES = 1 * MIB; // Roots and tables, as so much traced data.
constexpr double PAGE_FAULT_NS = 2500;             // With the TLB misses of a split huge page.
constexpr double REFILL_NS_PER_DIRTY_BYTE = 0.04;  // Unprotecting a span, and its small pages.
constexpr double RESCAN_NS_PER_BYTE = 0.3;
constexpr double CACHE_GAIN_NS_PER_BYTE = 0.02; // Of allocating into a nursery that stays cached.
constexpr double RATE_DECAY = 0.75;             // The weight of earlier pauses in a rate.

// ---- Minor collections

constexpr size_t MIN_GENERATIONAL_BYTES = 1 * MIB; // With less to trace, a major one is as cheap.
constexpr size_t LARGE_INITIAL_HEAP_BYTES = 64 * MIB;
// What shorter pauses are worth rises with the square of a major pause, up to this many goals. The
// next two constants apply in full from there.
constexpr double FULL_TOLERANCE_GOALS = 5;
constexpr double MAX_TOLERANCE = 0.6;                // Share of mutator time.
constexpr double SURVIVOR_TOLERANCE_NS_PER_BYTE = 2; // Loading data is costly, but it ends.
constexpr double MIN_TOLERANCE = 0.02;
constexpr double RETRY_WEIGHT_GAIN = 0.4; // Short pauses are retried once worth this much more.
constexpr double MIN_LOSS_NS = 2e6;       // Less is noise.
constexpr double PROBE_SHARE = 0.03;      // Of CPU time, for trying them again.
constexpr unsigned MAX_PROBE_DOUBLINGS = 5;

constexpr size_t INITIAL_NURSERY_BYTES = 4 * MIB;
constexpr size_t MAX_SHORT_ROOT_BYTES = 64 * MIB; // Scanning more exceeds the default pause goal.
constexpr size_t CACHED_NURSERY_BYTES =
    2 * MIB; // For each active mutator, when collections are cheap.
constexpr size_t MIN_NURSERY_BYTES = 512 * KIB;
constexpr double TARGET_MINOR_SHARE = 0.03; // Of CPU time. The nursery grows while they take more.
// Between collections, a forked worker allocates a byte for so many that it rescans or polls.
constexpr unsigned WORKER_RESCAN_RATIO = 6;
constexpr unsigned WORKER_POLL_RATIO = 48;

constexpr unsigned AGEING_PROBE_INTERVAL = 16;      // Minor collections.
constexpr size_t MIN_RESCAN_LIMIT_BYTES = 16 * MIB; // A low pause goal must still allow traces.
constexpr double SURVIVING_SHARE = 0.9;        // From this survival rate up, tracing is wasted.
constexpr unsigned MAX_UNTRACED_NURSERIES = 4; // Bounds the garbage promoted when loading ends.

// ---- Pauses and concurrent marking

constexpr uint64_t STRICT_GOAL_NS = 10 * MILLISECOND_NS; // A lower goal is never traded for speed.
// Otherwise a major pause may take this multiple of the goal: a cycle would cost more CPU time, and
// its own pauses would not be much shorter.
constexpr double MAX_GOAL_OVERRUN = 1.4;
constexpr double MINOR_GOAL_SHARE = 0.15; // Of the goal. Frequent pauses must be far below it.
// Of elapsed time, for the part of minor pauses that a smaller nursery would not shorten.
constexpr double MAX_FIXED_PAUSE_SHARE = 0.15;
constexpr double UNTRACED_GOAL_SHARE = 0.4;
constexpr double SLICE_GOAL_SHARE = 0.05;
constexpr double MAX_ASSIST_GOAL_SHARE = 0.5;
// Shares of elapsed time: for minor pauses and slices together, and the bounds for slices alone.
constexpr double COLLECTOR_SHARE = 0.4;
constexpr double MIN_MARK_SHARE = 0.15;
constexpr double MAX_MARK_SHARE = 0.25;    // As in Go.
constexpr double MAX_ASSIST_SHARE = 0.5;   // While the heap is below the cycle's goal.
constexpr double CYCLE_GOAL_MARGIN = 0.04; // Share of the headroom between that and the target.
constexpr double INITIAL_CYCLE_COST_RATIO = 1.25; // A cycle also rescans what is written meanwhile.
constexpr double PACER_LEAD = 0.1; // Share of the runway that may pass before assists begin.
// Without background marking, a late cycle takes nearly all of the time, so it aims to end early.
constexpr double SLICE_RUNWAY_SHARE = 0.6;
constexpr uint64_t MIN_SLICE_NS = 50 * MICROSECOND_NS;
constexpr unsigned REMARK_ATTEMPTS = 3; // After that the budget doubles each time.

constexpr uint64_t WORK_PER_WORKER_NS = 750 * MICROSECOND_NS; // Repays creating a thread.
// From this efficiency up, helpers save more of a pause's duration than they add to its CPU time.
constexpr double MIN_HELPER_EFFICIENCY = 0.5;
constexpr unsigned PARALLELISM_PROBE_INTERVAL = 16; // Major collections.
// The mean number of helpers that ran in a pause: enough for a measurement, and too few to use any.
constexpr double MIN_MEASURED_HELPERS = 0.3;
constexpr double STARVED_HELPERS = 0.1;
constexpr unsigned STARVED_PAUSE_COUNT = 8;

constexpr uint64_t MIN_INHERITED_INTERVAL_NS = 60 * SECOND_NS;
constexpr double INHERITED_SHARE = 0.001; // Of time, for tracing what a worker inherited.

// ---- Compaction and soft references

constexpr size_t MIN_COMPACTION_GAIN_BYTES = 1 * MIB;
constexpr size_t SEVERE_FRAGMENTATION_BYTES =
    16 * MIB; // If above the live data too, it outranks the goal.
constexpr double UPDATE_NS_PER_TRACED_BYTE = 0.5;
constexpr double COPY_NS_PER_BYTE = 1.5;
constexpr double COMPACTION_NS_PER_SPAN = 900;
constexpr double SOFT_MACHINE_SHARE = 0.25; // Of the machine's memory, when nothing sets a limit.

// ---- Periodic maintenance

constexpr uint64_t TICK_NS = 100 * MILLISECOND_NS;
constexpr uint64_t BUSY_TICK_NS = 4 * MILLISECOND_NS;
constexpr uint64_t MAX_MAINTENANCE_SLICE_NS = 25 * MILLISECOND_NS;
constexpr unsigned MAINTENANCE_DIVISOR = 16; // It takes at most one part in this of elapsed time.
constexpr uint64_t DEMAND_WINDOW_NS = SECOND_NS;
constexpr uint64_t MIN_QUIET_NS = 500 * MILLISECOND_NS;
constexpr unsigned PERIODIC_DIVISOR = 25;     // Periodic collections take one part in this,
constexpr unsigned MAX_PERIODIC_BACKOFF = 32; // and this much less while they free little.
constexpr size_t MIN_PERIODIC_BYTES = 6 * MIB;
constexpr size_t MIN_DECOMMIT_BYTES = 512 * KIB;
constexpr size_t LARGE_SURPLUS_BYTES = 32 * MIB;
constexpr size_t HEAP_SLACK_BYTES = 8 * MIB; // A region: the unit in which the heap is mapped.
