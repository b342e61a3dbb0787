#include "cli/process/sampler.h"

#include "cli/process/app_preloading.h"
#include "cli/process/flight_recorder/recorder.h"
#include "cli/process/malloc/malloc_usage.h"
#include "cli/process/procfs/procfs.h"
#include "cli/process/procfs/selection.h"
#include "cli/process/profile_reader.h"
#include "cli/process/regions/address_space.h"
#include "cli/support/clock.h"
#include "cli/support/error.h"
#include "cli/support/parallel.h"

#include <math.h>
#include <unistd.h>

// Details may take this much CPU time for each second, or for each sample if those are quicker.
static constexpr double DETAIL_BUDGET_S = 0.002;
static constexpr double DETAIL_BURST_S = 0.02;
// Reading malloc's heaps has a budget of its own, so that a large heap does not delay the walks.
static constexpr double MALLOC_BUDGET_S = 0.002;
static constexpr double MALLOC_BURST_S = 0.1;
// Details are read often at first, and at most this far apart later.
static constexpr double DETAIL_SPACING_S = 30;
static constexpr double DETAIL_FRACTION_OF_AGE = 0.02;
// A worker can reuse an unrelated pid between two samples, so cached unrelated pids expire.
static constexpr double UNRELATED_PID_EXPIRY_S = 60;
// Start times are derived from the wall clock, which may be adjusted between two runs of a sampler.
static constexpr double START_TIME_TOLERANCE_S = 2;

static void sampled_process_free(SampledProcess *sampled) {
  process_free(sampled->process);
  g_free(sampled);
}

Sampler *sampler_new(double interval_s) {
  Sampler *sampler = g_new(Sampler, 1);
  *sampler = (Sampler){
      .sampled = g_ptr_array_new_with_free_func((GDestroyNotify)sampled_process_free),
      .exited = g_ptr_array_new_with_free_func((GDestroyNotify)sampled_process_free),
      .interval_s = interval_s,
      .boot_s = read_clock_s(CLOCK_REALTIME) - read_clock_s(CLOCK_BOOTTIME),
      .credit_s = DETAIL_BURST_S,
      .malloc_credit_s = MALLOC_BURST_S,
      .reserved_ids = g_array_new(false, false, sizeof(ReservedId)),
      .unrelated_pids = g_hash_table_new(nullptr, nullptr),
  };
  return sampler;
}

void sampler_free(Sampler *sampler) {
  g_ptr_array_unref(sampler->sampled);
  g_ptr_array_unref(sampler->exited);
  g_array_unref(sampler->reserved_ids);
  g_hash_table_unref(sampler->unrelated_pids);
  g_free(sampler);
}

static SampledProcess *add_process(Sampler *sampler, Process *process) {
  SampledProcess *sampled = g_new0(SampledProcess, 1);
  sampled->process = process;
  sampled->started_s =
      sampler->boot_s + (double)process->start_ticks / (double)sysconf(_SC_CLK_TCK);
  g_ptr_array_add(sampler->sampled, sampled);
  return sampled;
}

static SampledProcess *find_sampled(const Sampler *sampler, pid_t pid) {
  for (size_t i = 0; i < sampler->sampled->len; i++)
    if (((SampledProcess *)sampler->sampled->pdata[i])->process->pid == pid)
      return sampler->sampled->pdata[i];
  return nullptr;
}

void sampler_add_root(Sampler *sampler, Process *process) {
  if (find_sampled(sampler, process->pid) || find_sampled(sampler, process->parent_pid)) {
    process_free(process);
    return;
  }
  add_process(sampler, process)->is_main = true;
  sampler->unrelated_pids_time_s = 0;
}

bool sampler_attach(Sampler *sampler, char *const *selectors, GError **error) {
  g_autoptr(GError) selection_error = nullptr;
  g_autoptr(GPtrArray) roots = processes_select_roots(selectors, &selection_error);
  if (selection_error) {
    g_propagate_error(error, g_steal_pointer(&selection_error));
    return false;
  }
  for (guint i = 0; i < roots->len; i++)
    if (!process_require_memory(roots->pdata[i], error)) return false;
  for (guint i = 0; i < roots->len; i++)
    sampler_add_root(sampler, g_steal_pointer(&roots->pdata[i]));
  return true;
}

size_t sampler_count_roots(const Sampler *sampler) {
  size_t root_count = 0;
  for (size_t i = 0; i < sampler->sampled->len; i++)
    root_count += ((SampledProcess *)sampler->sampled->pdata[i])->is_main;
  return root_count;
}

void sampler_resume(Sampler *sampler, double last_time_s, int64_t last_id) {
  // If the clock was set back meanwhile, the recording's own time scale continues.
  double shift_s = fmax(0, last_time_s - sampler->boot_s - read_clock_s(CLOCK_BOOTTIME));
  sampler->boot_s += shift_s;
  for (size_t i = 0; i < sampler->sampled->len; i++)
    ((SampledProcess *)sampler->sampled->pdata[i])->started_s += shift_s;
  sampler->time_s = last_time_s;
  sampler->last_id = last_id;
}

void sampler_reserve_id(Sampler *sampler, ReservedId reserved) {
  g_array_append_val(sampler->reserved_ids, reserved);
}

static int64_t assign_id(Sampler *sampler, const SampledProcess *sampled) {
  RECORDS_EACH(ReservedId, reserved, sampler->reserved_ids)
    if (reserved->pid == sampled->process->pid &&
        fabs(reserved->started_s - sampled->started_s) < START_TIME_TOLERANCE_S)
      return reserved->id;
  return ++sampler->last_id;
}

// Returns false if the process has ended, whether or not its pid is in use again.
static bool refresh_process(SampledProcess *sampled) {
  Process *old = sampled->process;
  g_autoptr(Process) now = process_reread(old);
  if (!now || !process_read_counters(now)) return false;
  sampled->is_new = !g_str_equal(now->name, old->name);
  sampled->has_new_peak = now->counters.peak_rss_bytes > old->counters.peak_rss_bytes;
  now->usage = old->usage;
  sampled->process = g_steal_pointer(&now);
  process_free(old);
  return true;
}

static GPtrArray *read_new_processes(Sampler *sampler, GHashTable *tree_pids) {
  if (sampler->time_s - sampler->unrelated_pids_time_s > UNRELATED_PID_EXPIRY_S) {
    g_hash_table_remove_all(sampler->unrelated_pids);
    sampler->unrelated_pids_time_s = sampler->time_s;
  }
  g_autoptr(GArray) pids = procfs_list_processes();
  g_autoptr(GHashTable) known_before = g_steal_pointer(&sampler->unrelated_pids);
  sampler->unrelated_pids = g_hash_table_new(nullptr, nullptr);
  GPtrArray *new_processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
  for (size_t i = 0; i < pids->len; i++) {
    pid_t pid = g_array_index(pids, pid_t, i);
    if (g_hash_table_contains(tree_pids, GINT_TO_POINTER(pid)) || pid == getpid()) continue;
    g_hash_table_add(sampler->unrelated_pids, GINT_TO_POINTER(pid));
    if (g_hash_table_contains(known_before, GINT_TO_POINTER(pid))) continue;
    Process *process = process_read(pid, nullptr);
    if (process) g_ptr_array_add(new_processes, process);
  }
  return new_processes;
}

static void find_workers(Sampler *sampler) {
  g_autoptr(GHashTable) tree_pids = g_hash_table_new(nullptr, nullptr);
  for (size_t i = 0; i < sampler->sampled->len; i++)
    g_hash_table_add(tree_pids,
                     GINT_TO_POINTER(((SampledProcess *)sampler->sampled->pdata[i])->process->pid));
  g_autoptr(GPtrArray) new_processes = read_new_processes(sampler, tree_pids);
  g_autoptr(GPtrArray) workers = processes_take_descendants(new_processes, tree_pids);
  for (size_t i = 0; i < workers->len; i++) {
    Process *process = workers->pdata[i];
    if (process->state != PROCESS_LIVE || !process_read_counters(process)) continue;
    g_hash_table_remove(sampler->unrelated_pids, GINT_TO_POINTER(process->pid));
    add_process(sampler, g_steal_pointer(&workers->pdata[i]));
  }
}

// The CPU time that `budget_s` grants for one sample.
static double get_allowance_s(const Sampler *sampler, double budget_s) {
  return budget_s * fmax(1, sampler->interval_s);
}

static OptionalBool read_preloading(Sampler *sampler, const SampledProcess *worker) {
  SampledProcess *parent = find_sampled(sampler, worker->process->parent_pid);
  if (!parent || !worker->process->forked_without_exec) return (OptionalBool){};
  if (parent->preloading_time_s == 0) parent->preloads_app = app_preloading_detect(parent->process);
  parent->preloading_time_s = sampler->time_s;
  return parent->preloads_app;
}

// Each process gets an equal share of the budget, so a large heap is read less often.
static void read_allocator(Sampler *sampler, SampledProcess *sampled, const Target *target) {
  double before_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID);
  GlibcMalloc glibc;
  bool has_glibc = glibc_malloc_find(target, &glibc);
  ProcessProfile profile = profile_read(sampled->process, target, has_glibc ? &glibc : nullptr);
  g_autoptr(MallocUsage) usage = nullptr;
  if (profile.allocator == ALLOCATOR_GLIBC) usage = malloc_usage_read(target, &glibc, nullptr);
  double cost_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID) - before_s;
  sampled->malloc_due_s = sampler->time_s + cost_s * sampler->sampled->len * sampler->interval_s /
                                                get_allowance_s(sampler, MALLOC_BUDGET_S);
  profile.is_preloaded = read_preloading(sampler, sampled);
  cost_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID) - before_s;
  sampler->malloc_credit_s -= cost_s;
  sampler->credit_s += cost_s; // The caller charges all of its time to `credit_s`.

  g_autoptr(Process) after = process_reread(sampled->process);
  if (!after || !process_read_counters(after)) return;
  sampled->profile = profile;
  if (!usage) return;
  sampled->malloc_totals = usage->totals;
  sampled->malloc_time_s = sampler->time_s;
}

// A sandbox's emulated /proc may leave fields out.
static bool has_sharing_fields(const MemoryUsage regions[REGION_KIND_COUNT]) {
  for (const MemoryUsage *usage = regions; usage < regions + REGION_KIND_COUNT; usage++)
    if (!PROCFS_GET(usage, rss_bytes).is_known || !PROCFS_GET(usage, pss_bytes).is_known ||
        !PROCFS_GET(usage, uss_bytes).is_known)
      return false;
  return true;
}

static void read_details(Sampler *sampler, SampledProcess *sampled) {
  double age_s = sampler->time_s - sampled->first_seen_s;
  sampled->detail_due_s = sampler->time_s + fmin(DETAIL_SPACING_S, DETAIL_FRACTION_OF_AGE * age_s);
  g_autoptr(GError) error = nullptr;
  g_autoptr(AddressSpace) space = address_space_read(sampled->process, DETAIL_MAPPINGS, &error);
  if (!space && error->code == CLI_ERROR_DENIED &&
      !atomic_exchange(&sampler->has_reported_denial, true))
    print_diagnostic("%s; its sharing and regions are left out", error->message);
  if (!space) return;
  MemoryUsage regions[REGION_KIND_COUNT] = {};
  address_space_add_by_kind(space, regions);
  if (!has_sharing_fields(regions)) return;
  bool has_heap = regions[REGION_TINE_HEAP].rss_bytes + regions[REGION_TINE_TABLES].rss_bytes > 0;
  g_autoptr(Recorder) recorder = has_heap ? recorder_open(sampled->process, nullptr) : nullptr;
  struct ring_counters counters;
  bool uses_tine = recorder && recorder_read_counters(recorder, &counters, nullptr);
  // A process that has ended meanwhile shows only a part of its memory, or no recorder.
  g_autoptr(Process) after = process_reread(sampled->process);
  if (!after || !process_read_counters(after)) return;
  memcpy(sampled->regions, regions, sizeof regions);
  sampled->process->usage = (MemoryUsage){};
  for (int kind = 0; kind < REGION_KIND_COUNT; kind++)
    memory_usage_add(&sampled->process->usage, &regions[kind]);
  sampled->uses_tine = uses_tine;
  if (uses_tine) sampled->collector = counters;
  sampled->detail_time_s = sampler->time_s;
  if (sampler->reads_allocator && sampler->malloc_credit_s > 0 &&
      sampled->malloc_due_s <= sampler->time_s)
    read_allocator(sampler, sampled, space->target);
}

static void read_details_job(size_t index, void *sampler) {
  read_details(sampler, ((Sampler *)sampler)->sampled->pdata[index]);
}

static int compare_due_times(const void *left, const void *right) {
  double first_s = (*(SampledProcess *const *)left)->detail_due_s;
  double second_s = (*(SampledProcess *const *)right)->detail_due_s;
  return (first_s > second_s) - (first_s < second_s);
}

static void read_due_details(Sampler *sampler) {
  sampler->credit_s =
      fmin(sampler->credit_s, DETAIL_BURST_S) + get_allowance_s(sampler, DETAIL_BUDGET_S);
  sampler->malloc_credit_s =
      fmin(sampler->malloc_credit_s, MALLOC_BURST_S) + get_allowance_s(sampler, MALLOC_BUDGET_S);
  g_autoptr(GPtrArray) queue = g_ptr_array_new();
  g_ptr_array_extend(queue, sampler->sampled, nullptr, nullptr);
  g_ptr_array_sort(queue, compare_due_times);
  for (size_t i = 0; i < queue->len && sampler->credit_s > 0; i++) {
    SampledProcess *next = queue->pdata[i];
    if (next->detail_due_s >= sampler->time_s) return;
    double before_s = read_clock_s(CLOCK_PROCESS_CPUTIME_ID);
    read_details(sampler, next);
    sampler->credit_s -= read_clock_s(CLOCK_PROCESS_CPUTIME_ID) - before_s;
  }
}

bool sampler_sample(Sampler *sampler) {
  double now_s = round((sampler->boot_s + read_clock_s(CLOCK_BOOTTIME)) * 1000) / 1000;
  sampler->time_s = fmax(now_s, sampler->time_s + 0.001);
  g_ptr_array_set_size(sampler->exited, 0);
  for (size_t i = sampler->sampled->len; i-- > 0;)
    if (!refresh_process(sampler->sampled->pdata[i]))
      g_ptr_array_add(sampler->exited, g_ptr_array_steal_index(sampler->sampled, i));
  find_workers(sampler);

  for (size_t i = 0; i < sampler->sampled->len; i++) {
    SampledProcess *sampled = sampler->sampled->pdata[i];
    if (sampled->id > 0) continue;
    sampled->id = assign_id(sampler, sampled);
    sampled->has_new_peak = sampled->process->counters.peak_rss_bytes > 0;
    sampled->is_new = true;
    sampled->first_seen_s = sampler->time_s;
    // Prioritise new processes, but a stream of short-lived children must not starve the rest.
    sampled->detail_due_s = sampler->time_s - DETAIL_SPACING_S;
  }
  g_array_set_size(sampler->reserved_ids, 0);
  if (sampler->interval_s == 0)
    parallel_for(sampler->sampled->len, read_details_job, sampler);
  else
    read_due_details(sampler);
  return sampler_count_roots(sampler) > 0;
}
