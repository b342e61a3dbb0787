// A parallel for loop over independent jobs.
#pragma once

#include <stddef.h>

typedef void ParallelJob(size_t index, void *context);

// Calls `job` once for each index below `count`, from several threads, and waits for all.
void parallel_for(size_t count, ParallelJob *job, void *context);
