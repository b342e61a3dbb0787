// Pages that are pinned for I/O. The kernel and devices write them without the page tables knowing.
//
// VmPin counts them, except for the buffers of an io_uring that was set up with CAP_IPC_LOCK. In a
// process that has had that capability, tine must therefore prove that there is no such ring.
#pragma once

#include "support/basics.h"

// Under the heap lock, before the program can drop its capabilities.
void pinned_memory_start(void);

// Whether each thread must call pinned_memory_probe_thread before it stops or blocks.
bool pinned_memory_needs_thread_probes(void);

// Async-signal-safe. A ring without a descriptor is visible only to the thread that owns it.
void pinned_memory_probe_thread(void);

// In a pause. `known_thread_count` includes the collector's own threads. True as well if the
// absence of pins cannot be proved.
bool pinned_memory_may_exist(size_t known_thread_count);
