#include "cli/process/services.h"

#include "cli/process/procfs/program_name.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/clock.h"
#include "cli/support/parallel.h"

#include <math.h>

// Repeated walks may take this fraction of one core.
static constexpr double WALK_BUDGET = 0.02;

typedef struct {
  History history;
  double first_bytes;
} Trend;

typedef struct Entry {
  Process *process; // Its usage is that of the last walk.
  char *program, *command;
  double walk_time_s; // Of the last attempt, or 0.
  bool has_usage;
  Trend own_trend, service_trend;
  struct Entry *root; // Of its service, in this sample.
} Entry;

struct ServiceTable {
  char *const *selectors;
  double interval_s, credit_s;
  GHashTable *entries; // Entry, by pid.
  GArray *services;
};

static void free_entry(void *data) {
  Entry *entry = data;
  process_free(entry->process);
  g_free(entry->program);
  g_free(entry->command);
  g_free(entry);
}

static void clear_service(void *service) {
  g_array_unref(((ServiceUsage *)service)->members);
}

ServiceTable *service_table_new(char *const *selectors, double interval_s) {
  ServiceTable *table = g_new(ServiceTable, 1);
  *table = (ServiceTable){.selectors = selectors,
                          .interval_s = interval_s,
                          .entries = g_hash_table_new_full(nullptr, nullptr, nullptr, free_entry),
                          .services = records_new(sizeof(ServiceUsage), clear_service)};
  return table;
}

void service_table_free(ServiceTable *table) {
  g_array_unref(table->services);
  g_hash_table_unref(table->entries);
  g_free(table);
}

static Entry *find_entry(const ServiceTable *table, pid_t pid) {
  return g_hash_table_lookup(table->entries, GINT_TO_POINTER(pid));
}

// Takes `process`, and moves its entry out of the table if it has one.
static Entry *take_entry(ServiceTable *table, Process *process) {
  Entry *entry = find_entry(table, process->pid);
  if (entry && entry->process->start_ticks == process->start_ticks &&
      entry->process->forked_without_exec == process->forked_without_exec &&
      g_str_equal(entry->process->name, process->name)) {
    g_hash_table_steal(table->entries, GINT_TO_POINTER(process->pid));
    process->usage = entry->process->usage;
    process_free(entry->process);
  } else {
    entry = g_new0(Entry, 1);
  }
  entry->process = process;
  entry->root = nullptr;
  return entry;
}

static void walk_entry(Entry *entry) {
  entry->walk_time_s = read_clock_s(CLOCK_MONOTONIC);
  entry->has_usage = process_read_usage(entry->process);
}

static void read_entry_job(size_t index, void *entries) {
  Entry *entry = ((GPtrArray *)entries)->pdata[index];
  if (entry->walk_time_s > 0) {
    process_read_counters(entry->process);
    return;
  }
  entry->program = process_read_program_name(entry->process) ?: g_strdup(entry->process->name);
  entry->command = process_read_command(entry->process);
  walk_entry(entry);
}

// Returns the entries that the table now holds.
static GPtrArray *update_entries(ServiceTable *table) {
  g_autoptr(GPtrArray) processes =
      *table->selectors ? processes_select(table->selectors, nullptr) : processes_list();
  if (*table->selectors) processes_add_descendants(processes);
  GPtrArray *entries = g_ptr_array_new();
  for (guint i = 0; i < processes->len; i++)
    if (((Process *)processes->pdata[i])->state == PROCESS_LIVE)
      g_ptr_array_add(entries, take_entry(table, g_steal_pointer(&processes->pdata[i])));
  g_hash_table_remove_all(table->entries);
  for (guint i = 0; i < entries->len; i++)
    g_hash_table_insert(table->entries, GINT_TO_POINTER(((Entry *)entries->pdata[i])->process->pid),
                        entries->pdata[i]);
  parallel_for(entries->len, read_entry_job, entries);
  return entries;
}

static int compare_walk_times(const void *left, const void *right) {
  double left_s = (*(Entry *const *)left)->walk_time_s,
         right_s = (*(Entry *const *)right)->walk_time_s;
  return (left_s > right_s) - (left_s < right_s);
}

static void walk_oldest(ServiceTable *table, GPtrArray *entries, double sample_start_s) {
  table->credit_s = fmin(table->credit_s, 0) + WALK_BUDGET * table->interval_s;
  g_autoptr(GPtrArray) queue = g_ptr_array_copy(entries, nullptr, nullptr);
  g_ptr_array_sort(queue, compare_walk_times);
  for (guint i = 0; i < queue->len && table->credit_s > 0; i++) {
    if (((Entry *)queue->pdata[i])->walk_time_s >= sample_start_s) break;
    double before_s = read_clock_s(CLOCK_THREAD_CPUTIME_ID);
    walk_entry(queue->pdata[i]);
    table->credit_s -= read_clock_s(CLOCK_THREAD_CPUTIME_ID) - before_s;
  }
}

// A daemon that init has adopted is also forked without exec.
static bool is_same_service(const ServiceTable *table, const Entry *child, const Entry *parent) {
  return *table->selectors || g_str_equal(child->program, parent->program) ||
         (child->process->forked_without_exec &&
          (parent->process->pid != 1 || g_str_equal(child->process->name, parent->process->name)));
}

static Entry *find_root(const ServiceTable *table, Entry *entry) {
  // A pid that is reused during the listing can make a process look like its own ancestor.
  for (guint depth = 0; !entry->root && depth < g_hash_table_size(table->entries); depth++) {
    Entry *parent = find_entry(table, entry->process->parent_pid);
    if (!parent || !is_same_service(table, entry, parent)) break;
    entry = parent;
  }
  return entry->root ?: entry;
}

static void record_trend(Trend *trend, ServiceUsage *usage) {
  usage->pss_change_bytes = NAN;
  if (!usage->pss_bytes.is_known) return;
  History *history = &trend->history;
  double bytes = (double)usage->pss_bytes.value;
  if (history->count == 0)
    trend->first_bytes = bytes;
  else
    usage->pss_change_bytes = bytes - trend->first_bytes;
  if (history->count == HISTORY_LENGTH)
    memmove(history->bytes, history->bytes + 1, --history->count * sizeof *history->bytes);
  history->bytes[history->count++] = bytes;
  usage->history = *history;
}

static double compute_shared_fraction(OptionalCount uss_bytes, uint64_t rss_bytes) {
  return uss_bytes.is_known && rss_bytes > 0
             ? fmax(0, 1 - (double)uss_bytes.value / (double)rss_bytes)
             : NAN;
}

static ServiceUsage make_process_usage(Entry *entry) {
  const Process *process = entry->process;
  ServiceUsage usage = {
      .pid = process->pid,
      .name = entry->program,
      .command = entry->command,
      .process_count = 1,
      .rss_bytes = PROCFS_GET(&process->counters, rss_bytes),
      .peak_rss_bytes = PROCFS_GET(&process->counters, peak_rss_bytes),
      .swap_bytes = PROCFS_GET(&process->counters, swap_bytes),
      .is_partial = !entry->has_usage,
  };
  if (entry->has_usage) {
    usage.pss_bytes = process_extrapolate_usage(process, PROCFS_GET(&process->usage, pss_bytes));
    usage.uss_bytes = process_extrapolate_usage(process, PROCFS_GET(&process->usage, uss_bytes));
  }
  usage.shared_fraction = compute_shared_fraction(usage.uss_bytes, usage.rss_bytes.value);
  record_trend(&entry->own_trend, &usage);
  return usage;
}

static void add_count(OptionalCount *sum, OptionalCount count) {
  if (count.is_known) *sum = make_count(sum->value + count.value);
}

ServiceUsage service_usages_add_up(const GArray *usages) {
  ServiceUsage total = {.pss_change_bytes = NAN};
  RECORDS_EACH(const ServiceUsage, usage, usages) {
    total.process_count += usage->process_count;
    total.is_partial |= usage->is_partial;
    add_count(&total.rss_bytes, usage->rss_bytes);
    add_count(&total.pss_bytes, usage->pss_bytes);
    add_count(&total.uss_bytes, usage->uss_bytes);
    add_count(&total.swap_bytes, usage->swap_bytes);
    if (usage->peak_rss_bytes.value > total.peak_rss_bytes.value)
      total.peak_rss_bytes = usage->peak_rss_bytes;
  }
  total.shared_fraction =
      total.is_partial ? NAN : compute_shared_fraction(total.uss_bytes, total.rss_bytes.value);
  return total;
}

GArray *service_table_sample(ServiceTable *table) {
  double start_s = read_clock_s(CLOCK_MONOTONIC);
  g_array_set_size(table->services, 0);
  g_autoptr(GPtrArray) entries = update_entries(table);
  walk_oldest(table, entries, start_s);

  g_autoptr(GHashTable) members_by_root = g_hash_table_new(nullptr, nullptr);
  for (guint i = 0; i < entries->len; i++) {
    Entry *entry = entries->pdata[i];
    if (entry->process->state == PROCESS_GONE || !entry->process->has_counters) continue;
    entry->root = find_root(table, entry);
    GArray *members = g_hash_table_lookup(members_by_root, entry->root);
    if (!members) {
      members = records_new(sizeof(ServiceUsage), nullptr);
      g_hash_table_insert(members_by_root, entry->root, members);
      g_array_append_vals(table->services,
                          &(ServiceUsage){.pid = entry->root->process->pid, .members = members}, 1);
    }
    ServiceUsage usage = make_process_usage(entry);
    g_array_append_val(members, usage);
  }
  RECORDS_EACH(ServiceUsage, service, table->services) {
    Entry *root = find_entry(table, service->pid);
    GArray *members = service->members;
    *service = service_usages_add_up(members);
    service->pid = root->process->pid;
    service->name = root->program;
    service->command = root->command;
    service->members = members;
    record_trend(&root->service_trend, service);
  }
  return table->services;
}
