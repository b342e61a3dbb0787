// The flight recorder's ring: shared memory that a process writes and the command reads.
//
// The writer never waits for a reader. Instead each record starts with a checksum of the rest, so
// a reader can copy the whole ring at any moment and leave out the record that was being written.
// A record that was never written is all zeros. Times are on CLOCK_MONOTONIC.
#pragma once

#include "format/checksum.h"

#define RING_FILE_NAME "tine-recorder" // Of the memfd.
#define RING_MAGIC "tinering"

constexpr int RING_VERSION = 1;
// Frequent events have a track of their own, so that they do not push the others out.
constexpr int RING_FREQUENT_EVENTS = 1024;
constexpr int RING_RARE_EVENTS = 256;
constexpr int RING_EVENTS = RING_FREQUENT_EVENTS + RING_RARE_EVENTS;
constexpr int RING_PHASES = 8;
constexpr int RING_PAUSE_BUCKETS = 20;

// The longest pause that a bucket counts: 10, 20, 50 and 100 us, and so on to 10 s, and then any.
static inline uint64_t ring_get_bucket_limit_ns(unsigned bucket) {
  if (bucket + 1 >= RING_PAUSE_BUCKETS) return UINT64_MAX;
  uint64_t limit_ns = bucket % 3 == 0 ? 10000 : bucket % 3 == 1 ? 20000 : 50000;
  for (unsigned decade = 0; decade < bucket / 3; decade++) limit_ns *= 10;
  return limit_ns;
}

// Counts and totals run from the start of the process, or from its fork.
struct ring_counters {
  uint64_t checksum;
  uint64_t sequence; // The copy with the higher one is the newer.
  uint64_t start_ns, updated_ns;
  uint64_t young_collections, full_collections, concurrent_collections;
  uint64_t pauses, pause_total_ns, pause_max_ns;
  uint64_t allocated_bytes, promoted_bytes, released_bytes; // Totals.
  uint64_t live_bytes;                                      // Found by the last full collection.
  uint64_t used_bytes;                                      // In objects, alive or not.
  uint64_t eden_bytes, survivor_bytes, tenured_bytes, permanent_bytes, external_bytes;
  uint64_t block_bytes; // In blocks that hold an object.
  uint64_t hole_bytes;  // The part of those that is resident and free.
  uint64_t resident_bytes, peak_resident_bytes, mapped_bytes;
  uint64_t target_bytes; // The size at which the next full collection is due.
  uint64_t tenuring_threshold, marker_threads, kernel_tracking;
  uint64_t pause_counts[RING_PAUSE_BUCKETS]; // Each pause is in just one.
};

enum ring_event_kind {
  RING_YOUNG_PAUSE,
  RING_FULL_PAUSE,
  RING_UNSHARED_PAUSE, // A worker collected all but what it inherited.
  RING_REMARK_PAUSE,   // A young pause that also ended a concurrent cycle's marking.
  RING_INSPECT_PAUSE,  // For a heap dump.
  RING_CYCLE,
  RING_RELEASE, // Its sizes before and after are resident bytes.
  RING_EVENT_KINDS
};

struct ring_event {
  uint64_t checksum;
  uint64_t sequence; // Counts from 1, over both tracks.
  uint64_t start_ns, duration_ns;
  uint16_t kind;  // enum ring_event_kind
  uint16_t cause; // enum collection_cause
  uint16_t marker_threads;
  uint16_t reason;                // enum plan_reason
  uint32_t phase_us[RING_PHASES]; // By enum pause_phase.
  uint64_t before_bytes, after_bytes;
  // The counters of these names, just afterwards.
  uint64_t allocated_bytes, promoted_bytes, survivor_bytes, tenured_bytes, resident_bytes;
  uint64_t hole_bytes;
};

// A system call that a thread waits in, and that may be made again if a signal interrupts it.
struct ring_system_call {
  uint64_t number, first_argument, stack_pointer, return_address;
};

// The only part that the command writes. It sets `token` last, and zeroes it to withdraw.
struct ring_dump_request {
  uint64_t token;
  uint64_t expiry_ns; // On CLOCK_REALTIME, which no namespace shifts.
  uint64_t with_contents;
  uint64_t opened_token; // The command has opened the reply's pipe.
  struct ring_system_call repeatable_call;
};

// The process writes a dump into a pipe, so it needs no access to the command's files.
struct ring_dump_reply {
  uint64_t token;     // Of the last request that was taken up; set after the next three.
  int32_t descriptor; // The pipe's reading end, or -1.
  int32_t error;      // The errno that ended the dump.
  uint64_t pipe_inode;
  uint64_t signal_count; // How often the process has received RING_DUMP_SIGNAL.
};

// Asks a thread that waits in a system call to look at the request. Unless it is handled, this
// signal is ignored, so it cannot end a process.
#define RING_DUMP_SIGNAL SIGURG

struct ring {
  char magic[8];
  uint32_t version;
  uint32_t handles_dump_signal;
  struct ring_dump_request request;
  struct ring_dump_reply reply;
  struct ring_counters counters[2];      // Written in turn, so one is always whole.
  struct ring_event events[RING_EVENTS]; // The frequent track, then the rare one.
};
