// One process: its identity and its memory usage.
//
// A pid and a start time together name a process for ever; a pid alone can be reused.
#pragma once

#include "cli/process/procfs/smaps.h"

typedef enum {
  PROCESS_LIVE,
  PROCESS_KERNEL_THREAD, // Has no memory of its own.
  PROCESS_ZOMBIE,        // Likewise.
  PROCESS_DENIED,        // Its counters may be known, its usage is not.
  PROCESS_GONE,          // Ended while being read.
} ProcessState;

// From /proc/PID/status: cheap at any size, and open to every user.
typedef struct {
  uint64_t uid;
  uint64_t thread_group;
  uint64_t vss_bytes;
  uint64_t rss_bytes;
  uint64_t peak_rss_bytes; // The high-water mark of RSS since its fork or exec.
  uint64_t anon_bytes;
  uint64_t file_bytes;
  uint64_t shmem_bytes;
  uint64_t swap_bytes;
  uint64_t hugetlb_bytes;
  uint64_t page_table_bytes;
  uint64_t missing_fields; // As in MemoryUsage. Without hugetlb support, its size is rightly 0.
} ProcessCounters;

typedef struct {
  pid_t pid;
  pid_t parent_pid;
  pid_t memory_pid;     // For reading its memory: a living thread, if the first one has exited.
  uint64_t start_ticks; // Clock ticks from boot to its start.
  char *name;           // Any bytes.
  uint64_t cpu_ticks;   // User and system time since its fork.
  unsigned thread_count;
  bool forked_without_exec;
  ProcessState state;
  bool has_counters;
  ProcessCounters counters;
  MemoryUsage usage; // Valid after process_read_usage, if the state is still PROCESS_LIVE.
} Process;

// Reads the identity of the process, and no memory usage.
Process *process_read(pid_t pid, GError **error);

// Reads it afresh. NULL once it has ended, whether or not its pid is in use again.
Process *process_reread(const Process *process);

void process_free(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_free)

// Parse the text of /proc/PID/stat (NULL if malformed) and of /proc/PID/status.
Process *process_parse_stat(const char *text);
ProcessCounters process_parse_status(const char *text);

// Each returns false, and leaves the reason in `state`, if nothing can be read.
bool process_read_counters(Process *process);
bool process_read_usage(Process *process); // Reads the counters too.

// process_read_usage on an array of Process pointers, in parallel.
void processes_read_usage(GPtrArray *processes);

// The present value of a size that its last walk of the page tables found, given newer counters:
// any change in RSS counts as private.
OptionalCount process_extrapolate_usage(const Process *process, OptionalCount walked_bytes);

// The command line with spaces between its words, or NULL if it has none.
char *process_read_command(const Process *process);

// The path of its executable, or NULL if that cannot be read.
char *process_read_executable(const Process *process);

// Fails, with the reason, for a kernel thread or a zombie.
[[nodiscard]] bool process_require_memory(const Process *process, GError **error);

// "ok", "kernel thread", "zombie", "access denied" or "ended".
const char *process_state_get_name(ProcessState state);

// Fails, with the reason, if all the processes denied access.
bool processes_require_access(const GPtrArray *processes, GError **error);
