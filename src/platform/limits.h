// The share of the machine that this process may use, under cgroup v1 or v2.
//
// Guarded by the heap lock.
#pragma once

#include "support/basics.h"

// Bytes that can still be used before the tightest memory limit is reached, counting all that the
// group holds and cannot reclaim. SIZE_MAX if there is no limit.
size_t limits_get_memory_headroom_bytes(void);

// CPUs that the process may run on, lowered to its CPU quota.
unsigned limits_get_cpu_count(void);

// SIZE_MAX if it is not known.
size_t limits_get_machine_memory_bytes(void);
