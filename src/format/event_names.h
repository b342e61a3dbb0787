// Causes and phases, which the ring stores by number, and what logs and traces call them. A cause
// that HotSpot also has takes its name.
#pragma once

#include "support/basics.h"

enum collection_cause {
  CAUSE_ALLOCATION,
  CAUSE_REQUEST,
  CAUSE_PERIODIC,
  CAUSE_OUT_OF_MEMORY,
  CAUSE_STRESS,
  CAUSE_PREFORK,
  CAUSE_CYCLE, // A concurrent cycle needed a pause.
};

// Why the policy chose a collection. Zero where the cause says it all.
enum plan_reason : uint16_t {
  REASON_NONE,
  REASON_NURSERY_FULL,
  REASON_NURSERY_SURVIVES,
  REASON_TARGET_REACHED,
  REASON_MINORS_UNPROFITABLE,
  REASON_MEMORY_LIMIT,
  REASON_LARGE_OBJECT,
  REASON_PACER,
  REASON_REMARK,
  REASON_CONCURRENT_FAILURE,
  REASON_QUIET_HEAP,
  REASON_FRAGMENTATION,
  REASON_COUNT
};

// Each follows "due to" in the log. GCViewer accepts letters and spaces there.
static inline const char *reason_get_name(unsigned reason) {
  static const char *const names[REASON_COUNT] = {
      [REASON_NURSERY_FULL] = "full nursery",
      [REASON_NURSERY_SURVIVES] = "surviving nursery",
      [REASON_TARGET_REACHED] = "heap target",
      [REASON_MINORS_UNPROFITABLE] = "unprofitable minor collections",
      [REASON_MEMORY_LIMIT] = "memory limit",
      [REASON_LARGE_OBJECT] = "large object",
      [REASON_PACER] = "pacer trigger",
      [REASON_REMARK] = "remark",
      [REASON_CONCURRENT_FAILURE] = "concurrent mode failure",
      [REASON_QUIET_HEAP] = "quiet heap",
      [REASON_FRAGMENTATION] = "fragmentation"};
  return reason < REASON_COUNT ? names[reason] : nullptr;
}

enum pause_phase {
  PHASE_STOP,
  PHASE_WRITES, // Finding what was written, and preparing the trace.
  PHASE_MARK,
  PHASE_REFERENCES,
  PHASE_SWEEP,
  PHASE_CYCLE, // A concurrent cycle's share of the pause.
  PHASE_COMPACT,
  PHASE_RESUME,
  PHASE_COUNT
};

static inline const char *cause_get_name(unsigned cause) {
  static const char *const names[] = {[CAUSE_ALLOCATION] = "Allocation Failure",
                                      [CAUSE_REQUEST] = "System.gc()",
                                      [CAUSE_PERIODIC] = "Timer",
                                      [CAUSE_OUT_OF_MEMORY] = "Last ditch collection",
                                      [CAUSE_STRESS] = "Stress",
                                      [CAUSE_PREFORK] = "Prefork",
                                      [CAUSE_CYCLE] = "Concurrent Cycle"};
  return cause < sizeof names / sizeof *names && names[cause] ? names[cause] : "Ergonomics";
}

static inline const char *phase_get_name(enum pause_phase phase) {
  static const char *const names[PHASE_COUNT] = {
      [PHASE_STOP] = "stop",       [PHASE_WRITES] = "writes",
      [PHASE_MARK] = "mark",       [PHASE_REFERENCES] = "references",
      [PHASE_SWEEP] = "sweep",     [PHASE_CYCLE] = "cycle",
      [PHASE_COMPACT] = "compact", [PHASE_RESUME] = "resume"};
  return names[phase];
}
