// Which system calls are known not to be fatal. Guarded by the heap lock.
//
// A seccomp filter may kill the caller, and a process cannot read its own filter. So every call
// that libgc would not make is preceded by a query here. The level never falls.
#pragma once

#include "platform/process_status.h"

enum sandbox_level : uint8_t {
  SANDBOX_NONE,
  // A filter was in force when the collector started, or /proc is not mounted. Opening and reading
  // files is safe, since the loader and libgc's start-up do that too.
  SANDBOX_AT_START,
  // A filter was added later. Only memory, futex, signal and clock calls and pread64 are safe.
  SANDBOX_TIGHTENED,
};

void sandbox_start(void);

// In a child whose level is up to date: by the parent's query, or else by sandbox_check_raw_fork.
void sandbox_after_fork(void);
void sandbox_check_raw_fork(void);

// Takes about 10 microseconds, except between the next two calls.
enum sandbox_level sandbox_get_level(void);

// While the program is stopped no filter can appear, so the first answer is reused.
void sandbox_begin_caching(void);
void sandbox_end_caching(void);

// The status behind the last answer.
const struct process_status *sandbox_get_status(void);

// Without the lock: whether no filter has been seen, and the calling thread has none.
bool sandbox_thread_is_unfiltered(void);

// The program, or libgc in tine's place, would create a thread now.
void sandbox_record_thread_creation(void);
bool sandbox_allows_threads(void);

// Why optional calls are avoided. Null if they are not.
const char *sandbox_describe(void);
