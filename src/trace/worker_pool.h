// The threads that help the coordinator, which is the thread that runs a pause.
//
// They exist only within one pause, so the program cannot observe them. They start before the world
// is stopped, are dismissed before it resumes, and are joined after that. Guarded by the heap lock.
#pragma once

#include "trace/marker.h"

// How many threads may work together, by the options and the CPUs. The first call reads files.
unsigned worker_pool_get_limit(void);

// Whether creating a thread is safe now.
bool worker_pool_may_create_threads(void);

// Each helper calls `help` with a marker of its own whenever it is woken. Fewer may start.
void worker_pool_start(unsigned helper_count, void (*help)(struct marker *marker));
void worker_pool_dismiss(void);
void worker_pool_join(void);

unsigned worker_pool_count_helpers(void);

// The coordinator calls these around work that helpers may take. The rest of a pause is serial.
void worker_pool_begin_sharing(void);
void worker_pool_end_sharing(void);
bool worker_pool_is_sharing(void);

// One iteration of the coordinator's wait for helpers, after `spin_count` earlier ones.
void worker_pool_back_off(unsigned spin_count);

// These three may be called by any worker.
void worker_pool_wake(void);
bool worker_pool_has_sleepers(void);
bool worker_pool_is_dismissed(void);

// The CPU time of all helpers so far, as of when each last ran out of work.
uint64_t worker_pool_get_cpu_ns(void);
void worker_pool_record_cpu_time(void);

void worker_pool_after_fork(void);
