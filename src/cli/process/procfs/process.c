#include "cli/process/procfs/process.h"

#include "cli/process/procfs/procfs.h"
#include "cli/support/error.h"
#include "cli/support/parallel.h"
#include "support/basics.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

// PF_FORKNOEXEC and PF_KTHREAD in the kernel's sched.h.
enum { FLAG_FORKED_WITHOUT_EXEC = 0x40, FLAG_KERNEL_THREAD = 0x200000 };

Process *process_parse_stat(const char *text) {
  // The name may hold any character, so only the last bracket can be trusted to end it.
  const char *name = strchr(text, '(');
  const char *name_end = strrchr(text, ')');
  if (!name || !name_end || name_end < name) return nullptr;

  Process process = {.pid = (pid_t)g_ascii_strtoll(text, nullptr, 10)};
  char state;
  unsigned flags;
  uint64_t system_ticks;
  if (sscanf(name_end,
             ") %c %d %*s %*s %*s %*s %u %*s %*s %*s %*s %" SCNu64 " %" SCNu64
             " %*s %*s %*s %*s %u %*s %" SCNu64,
             &state, &process.parent_pid, &flags, &process.cpu_ticks, &system_ticks,
             &process.thread_count, &process.start_ticks) != 7)
    return nullptr;
  process.cpu_ticks += system_ticks;
  process.memory_pid = process.pid;
  process.name = g_strndup(name + 1, name_end - name - 1);
  process.forked_without_exec = flags & FLAG_FORKED_WITHOUT_EXEC;
  if (flags & FLAG_KERNEL_THREAD)
    process.state = PROCESS_KERNEL_THREAD;
  else if (state == 'Z' || state == 'X')
    process.state = PROCESS_ZOMBIE;
  return g_memdup2(&process, sizeof process);
}

// A process whose first thread has called pthread_exit looks like a zombie, but runs on.
static void find_live_thread(Process *process) {
  g_autoptr(GArray) threads = procfs_list_threads(process->pid);
  for (guint i = 0; i < threads->len && process->state == PROCESS_ZOMBIE; i++) {
    if (g_array_index(threads, pid_t, i) == process->pid) continue;
    process->memory_pid = g_array_index(threads, pid_t, i);
    process->state = PROCESS_LIVE;
  }
}

Process *process_read(pid_t pid, GError **error) {
  g_autofree char *text = procfs_read(pid, "stat", nullptr, error);
  if (!text) return nullptr;
  Process *process = process_parse_stat(text);
  if (!process)
    fail(error, "/proc/%d/stat is not in the kernel's format", pid);
  else if (process->state == PROCESS_ZOMBIE && process->thread_count > 1)
    find_live_thread(process);
  return process;
}

Process *process_reread(const Process *process) {
  g_autoptr(Process) now = process_read(process->pid, nullptr);
  bool is_running = now && now->start_ticks == process->start_ticks && now->state == PROCESS_LIVE;
  return is_running ? g_steal_pointer(&now) : nullptr;
}

void process_free(Process *process) {
  if (process) g_free(process->name);
  g_free(process);
}

ProcessCounters process_parse_status(const char *text) {
  static const ProcfsField fields[] = {
      {"Uid", offsetof(ProcessCounters, uid)},
      {"Tgid", offsetof(ProcessCounters, thread_group)},
      {"VmSize", offsetof(ProcessCounters, vss_bytes)},
      {"VmRSS", offsetof(ProcessCounters, rss_bytes)},
      {"VmHWM", offsetof(ProcessCounters, peak_rss_bytes)},
      {"RssAnon", offsetof(ProcessCounters, anon_bytes)},
      {"RssFile", offsetof(ProcessCounters, file_bytes)},
      {"RssShmem", offsetof(ProcessCounters, shmem_bytes)},
      {"VmSwap", offsetof(ProcessCounters, swap_bytes)},
      {"HugetlbPages", offsetof(ProcessCounters, hugetlb_bytes)},
      {"VmPTE", offsetof(ProcessCounters, page_table_bytes)},
      {nullptr, 0},
  };
  ProcessCounters counters = {};
  counters.missing_fields = fields_parse(text, fields, &counters);
  return counters;
}

static bool record_failure(Process *process, const GError *error) {
  if (process->state == PROCESS_LIVE)
    process->state = error->code == CLI_ERROR_NO_PROCESS ? PROCESS_GONE : PROCESS_DENIED;
  return false;
}

bool process_read_counters(Process *process) {
  g_autoptr(GError) error = nullptr;
  g_autofree char *text = procfs_read(process->memory_pid, "status", nullptr, &error);
  process->has_counters = text != nullptr;
  if (!text) return record_failure(process, error);
  process->counters = process_parse_status(text);
  if (process->state == PROCESS_LIVE && process->counters.vss_bytes == 0)
    process->state = PROCESS_GONE;
  return process->counters.vss_bytes > 0;
}

bool process_read_usage(Process *process) {
  if (!process_read_counters(process) || process->state != PROCESS_LIVE) return false;
  g_autoptr(GError) error = nullptr;
  if (!smaps_rollup_read(process->memory_pid, &process->usage, &error))
    return record_failure(process, error);

  // The kernel's running counters may lag; the walk of the page tables is exact.
  ProcessCounters *counters = &process->counters;
  const MemoryUsage *usage = &process->usage;
  if (PROCFS_GET(usage, swap_bytes).is_known) counters->swap_bytes = usage->swap_bytes;
  if (!PROCFS_GET(usage, rss_bytes).is_known || !PROCFS_GET(usage, anonymous_bytes).is_known)
    return true;
  counters->rss_bytes = usage->rss_bytes;
  counters->anon_bytes = usage->anonymous_bytes;
  uint64_t backed_bytes = saturating_subtract(counters->rss_bytes, counters->anon_bytes);
  counters->shmem_bytes = MIN(counters->shmem_bytes, backed_bytes);
  counters->file_bytes = backed_bytes - counters->shmem_bytes;
  return true;
}

static void read_usage_job(size_t index, void *processes) {
  process_read_usage(g_ptr_array_index((GPtrArray *)processes, index));
}

void processes_read_usage(GPtrArray *processes) {
  parallel_for(processes->len, read_usage_job, processes);
}

OptionalCount process_extrapolate_usage(const Process *process, OptionalCount walked_bytes) {
  if (!walked_bytes.is_known || !PROCFS_GET(&process->usage, rss_bytes).is_known ||
      !PROCFS_GET(&process->counters, rss_bytes).is_known)
    return walked_bytes;
  return make_count(saturating_subtract(walked_bytes.value + process->counters.rss_bytes,
                                        process->usage.rss_bytes));
}

char *process_read_command(const Process *process) {
  size_t length = 0;
  g_autofree char *command = procfs_read(process->memory_pid, "cmdline", &length, nullptr);
  if (!command) return nullptr;
  for (size_t i = 0; i < length; i++)
    if (!command[i]) command[i] = ' ';
  return *g_strchomp(command) ? g_steal_pointer(&command) : nullptr;
}

char *process_read_executable(const Process *process) {
  g_autofree char *link = g_strdup_printf("/proc/%d/exe", process->memory_pid);
  return g_file_read_link(link, nullptr);
}

bool process_require_memory(const Process *process, GError **error) {
  if (process->state == PROCESS_KERNEL_THREAD)
    return fail(error, "process %d (%s) is a kernel thread, which has no memory of its own",
                process->pid, process->name);
  if (process->state == PROCESS_ZOMBIE)
    return fail(error, "process %d (%s) is a zombie: it has ended, and its memory is gone",
                process->pid, process->name);
  return true;
}

const char *process_state_get_name(ProcessState state) {
  static const char *const names[] = {
      [PROCESS_LIVE] = "ok",       [PROCESS_KERNEL_THREAD] = "kernel thread",
      [PROCESS_ZOMBIE] = "zombie", [PROCESS_DENIED] = "access denied",
      [PROCESS_GONE] = "ended",
  };
  return names[state];
}

bool processes_require_access(const GPtrArray *processes, GError **error) {
  for (guint i = 0; i < processes->len; i++)
    if (((const Process *)processes->pdata[i])->state != PROCESS_DENIED) return true;
  // Asking again gives the kernel's reason.
  MemoryUsage usage;
  return smaps_rollup_read(((const Process *)processes->pdata[0])->memory_pid, &usage, error);
}
