#include "cli/process/sharing/capacity.h"

#include "cli/process/procfs/cgroup.h"
#include "support/basics.h"

#include <unistd.h>

// A worker is warm once it has used this much CPU time, or has had this much private memory.
enum { WARM_CPU_S = 1, WARM_PERCENT_OF_RSS = 25 };

// The kernel's counters lag by up to this much, so a smaller difference is no spike.
enum { MIN_SPIKE_BYTES = 1 << 20 };

// The memory that a process needs besides its resident pages.
static uint64_t get_overhead_bytes(const Process *process) {
  return process->usage.swap_pss_bytes + process->counters.page_table_bytes;
}

static uint64_t get_spike_bytes(const Process *process) {
  uint64_t spike_bytes = saturating_subtract(process->counters.peak_rss_bytes,
                                             process->usage.rss_bytes + process->usage.swap_bytes);
  return spike_bytes < MIN_SPIKE_BYTES ? 0 : spike_bytes;
}

bool worker_is_cold(const ProcessTree *tree, const Process *worker) {
  if (worker->cpu_ticks >= WARM_CPU_S * (uint64_t)sysconf(_SC_CLK_TCK)) return false;
  // Loading the application makes memory private without any request.
  if (tree->is_preloaded.is_known && !tree->is_preloaded.value) return true;
  return worker->usage.uss_bytes + get_spike_bytes(worker) <
         worker->usage.rss_bytes / 100 * WARM_PERCENT_OF_RSS;
}

static WorkerCapacity compute_worker_costs(const ProcessTree *tree) {
  WorkerCapacity capacity = {};
  uint64_t sum_bytes = 0, count = 0, warm_sum_bytes = 0;
  RECORDS_EACH(const Worker, worker, tree->workers) {
    const Process *process = worker->process;
    if (process->state != PROCESS_LIVE) continue;
    uint64_t cost_bytes = process->usage.uss_bytes + get_overhead_bytes(process);
    uint64_t spike_bytes = get_spike_bytes(process);
    sum_bytes += cost_bytes;
    count++;
    capacity.max_cost_bytes = MAX(capacity.max_cost_bytes, cost_bytes);
    if (worker_is_cold(tree, process))
      capacity.cold_count++;
    else
      warm_sum_bytes += cost_bytes;
    if (process->counters.peak_rss_bytes == 0 || spike_bytes < capacity.spike_bytes.value) continue;
    capacity.spike_bytes = make_count(spike_bytes);
    capacity.spike_pid = process->pid;
  }
  if (count == 0) return capacity;
  uint64_t warm_count = count - capacity.cold_count;
  capacity.mean_cost_bytes = sum_bytes / count;
  capacity.peak_cost_bytes = (warm_count ? warm_sum_bytes / warm_count : capacity.mean_cost_bytes) +
                             capacity.spike_bytes.value;
  capacity.max_peak_cost_bytes = capacity.max_cost_bytes + capacity.spike_bytes.value;
  return capacity;
}

WorkerCapacity worker_capacity_compute(const ProcessTree *tree, uint64_t limit_bytes) {
  WorkerCapacity capacity = compute_worker_costs(tree);
  uint64_t used_bytes = 0;
  for (guint i = 0; i < tree->processes->len; i++) {
    const Process *process = tree->processes->pdata[i];
    used_bytes += process->usage.pss_bytes + get_overhead_bytes(process);
  }
  g_autofree char *path = limit_bytes ? nullptr : cgroup_read_path(tree->parent->memory_pid);
  CgroupMemory cgroup;
  if (path && cgroup_read_memory(path, &cgroup)) {
    capacity.is_cgroup_limit = true;
    limit_bytes = cgroup.limit_bytes;
    // The cgroup's other processes count against the limit too.
    used_bytes = MAX(used_bytes, cgroup.unreclaimable_bytes);
  }
  if (limit_bytes == 0 || capacity.mean_cost_bytes == 0) return capacity;
  uint64_t fixed_bytes =
      saturating_subtract(used_bytes, capacity.mean_cost_bytes * tree->workers->len);
  uint64_t available_bytes = saturating_subtract(limit_bytes, fixed_bytes);
  capacity.limit_bytes = make_count(limit_bytes);
  capacity.mean_fit_count = make_count(available_bytes / MAX(capacity.peak_cost_bytes, 1));
  capacity.max_fit_count = make_count(available_bytes / capacity.max_peak_cost_bytes);
  capacity.resting_fit_count = make_count(available_bytes / capacity.mean_cost_bytes);
  return capacity;
}
