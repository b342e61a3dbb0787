// A process opened for inspection: its mappings, the state of its pages, and their contents.
//
// Nothing here stops or changes the process. Contents come from /proc/PID/mem, since
// process_vm_readv unshares what it reads, and only from resident pages, since reading any other
// would fault it in. Several threads may read one target at once.
#pragma once

#include "cli/process/procfs/process.h"

typedef struct {
  pid_t pid;
  pid_t memory_pid;
  uint64_t page_bytes;
  GArray *mappings;     // Mapping
  int page_map;         // /proc/PID/pagemap
  int page_counts;      // /proc/kpagecount, or -1 without root.
  int memory;           // /proc/PID/mem, or -1: Yama can refuse this alone.
  GError *memory_error; // Why `memory` is -1.
} Target;

Target *target_open(const Process *process, GError **error);
void target_close(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_close)

// Fails, with the reason, if contents cannot be read.
[[nodiscard]] bool target_require_contents(const Target *target, GError **error);

// Reads bytes that the caller knows to be resident. Returns how many it got.
size_t target_read_resident(const Target *target, uint64_t address, void *buffer, size_t size);

// Returns a copy of a mapping, with zeros for the pages that are not resident. Free it with g_free.
void *target_copy_mapping(const Target *target, const Mapping *mapping);

// Reads bytes if all are resident and readable.
bool target_peek(const Target *target, uint64_t address, void *buffer, size_t size);
