// The fields of /proc/self/status that the collector needs. Guarded by the heap lock.
//
// The file stays open, so that reading it takes no system call other than pread64.
#pragma once

#include "support/basics.h"

struct process_status {
  bool has_memory_fields; // False once the first thread has ended.
  uint64_t pinned_kib, size_kib, data_kib, stack_kib;
  uint64_t thread_count, descriptor_table_size;
  uint64_t permitted_capabilities;
  uint64_t seccomp_filter_count; // Of the first thread.
};

// Replaces the descriptor. In a forked child, the inherited one describes the parent.
bool process_status_open(void);

// False if the file is not open, or if the program has closed or reused the descriptor.
[[nodiscard]] bool process_status_read(struct process_status *status);

// The same fields for the calling thread, through a descriptor of its own.
[[nodiscard]] bool process_status_read_thread(struct process_status *status);
