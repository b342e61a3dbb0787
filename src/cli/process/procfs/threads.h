// Where a process's threads keep their stacks and thread-local data, found without stopping them.
//
// Each function returns 0 when it cannot tell.
#pragma once

#include "cli/process/procfs/target.h"

// An address inside the C library's thread descriptor. For all but a process's first thread,
// glibc keeps the descriptor at the top of the stack.
uint64_t thread_get_descriptor_address(pid_t thread);

// Known only while the thread is blocked.
uint64_t thread_get_stack_pointer(pid_t thread);

// The run-time address of the executable's thread-local block, for the first thread.
uint64_t thread_find_tls_block(const Target *target, uint64_t size_bytes, uint64_t alignment);
