#include "cli/timeseries/input/service_facts.h"

#include "cli/timeseries/analysis/statistics.h"

// Children with less than this fraction of the main process's resident memory are helpers.
static constexpr double MIN_WORKER_FRACTION = 0.3;

GPtrArray *recording_list_serving_processes(const Recording *recording) {
  double main_bytes = 0;
  for (size_t i = 0; i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    if (process->is_main)
      main_bytes = fmax(main_bytes, recorded_process_get_last(process)->resident_bytes);
  }
  GPtrArray *processes = g_ptr_array_new();
  for (int is_main = false; is_main <= true && processes->len == 0; is_main++) {
    for (size_t i = 0; i < recording->processes->len; i++) {
      RecordedProcess *process = recording->processes->pdata[i];
      if (process->is_main == is_main && process->sharing->len > 0 &&
          recorded_process_get_last(process)->resident_bytes >= MIN_WORKER_FRACTION * main_bytes)
        g_ptr_array_add(processes, process);
    }
  }
  return processes;
}

// The median of a field over the readings between two fractions of their number. The heap changes
// with each request, so one reading says little.
static double get_median_total(const RecordedProcess *process, RecordField field, double start,
                               double end) {
  const GArray *samples = process->malloc_samples;
  g_autoptr(GArray) values = numbers_new();
  for (size_t i = (size_t)(start * samples->len); i < (size_t)ceil(end * samples->len); i++)
    numbers_add(values, value_get_number(record_get_value(
                            &g_array_index(samples, MallocSample, i).totals, field)));
  return numbers_get_median(values);
}

static void set_malloc_facts(ServiceFacts *facts, const GPtrArray *processes) {
  const struct {
    RecordField field;
    double *late, *growth;
  } totals[] = {
      {RECORD_FIELD(MallocTotals, in_use_bytes), &facts->in_use_bytes, &facts->in_use_growth_bytes},
      {RECORD_FIELD(MallocTotals, free_resident_bytes), &facts->free_resident_bytes,
       &facts->free_growth_bytes},
      {RECORD_FIELD(MallocTotals, trimmable_bytes), &facts->trimmable_bytes, nullptr},
      {RECORD_FIELD(MallocTotals, arena_count), &facts->arena_count, nullptr},
  };
  for (size_t total = 0; total < G_N_ELEMENTS(totals); total++) {
    double late_sum = 0, growth_sum = 0, count = 0;
    for (size_t i = 0; i < processes->len; i++) {
      const RecordedProcess *process = processes->pdata[i];
      if (process->malloc_samples->len == 0) continue;
      double late = get_median_total(process, totals[total].field, 0.7, 1);
      late_sum += late;
      growth_sum += late - get_median_total(process, totals[total].field, 0.3, 0.6);
      count++;
    }
    *totals[total].late = count > 0 ? late_sum / count : NAN;
    if (totals[total].growth) *totals[total].growth = count > 0 ? growth_sum / count : NAN;
  }
}

// Free chunks from before the fork are resident once, however many workers share them.
static double get_inherited_free_bytes(const Recording *recording, const ServiceFacts *facts) {
  double parent_bytes = 0;
  for (size_t i = 0; i < recording->processes->len && facts->worker_count > 0; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    if (process->is_main && process->malloc_samples->len > 0)
      parent_bytes = get_median_total(
          process, (RecordField)RECORD_FIELD(MallocTotals, free_resident_bytes), 0.7, 1);
  }
  return fmin(parent_bytes, facts->resident_bytes - facts->private_bytes);
}

// A recording of version 1 has no profiles, but a process's name often gives its runtime.
static Runtime get_runtime_by_name(const char *name) {
  static const struct {
    const char *prefix;
    Runtime runtime;
  } names[] = {{"ruby", RUNTIME_RUBY},     {"puma", RUNTIME_RUBY},       {"unicorn", RUNTIME_RUBY},
               {"python", RUNTIME_PYTHON}, {"gunicorn", RUNTIME_PYTHON}, {"node", RUNTIME_NODE},
               {"java", RUNTIME_JVM},      {"php", RUNTIME_PHP}};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    if (g_str_has_prefix(name, names[i].prefix)) return names[i].runtime;
  return RUNTIME_UNKNOWN;
}

ServiceFacts service_facts_collect(const Recording *recording) {
  ServiceFacts facts = service_facts_get_unknown();
  g_autoptr(GPtrArray) serving = recording_list_serving_processes(recording);
  // The newest of the long-lived processes, and below, those that ran beside it.
  const RecordedProcess *typical = nullptr;
  for (size_t i = 0; i < serving->len; i++) {
    const RecordedProcess *process = serving->pdata[i];
    if (i == 0 || 10 * process->samples->len >= 9 * typical->samples->len) typical = process;
  }
  if (serving->len == 0) return facts;
  const MemorySample *typical_first = recorded_process_get_first(typical);
  double middle_s = typical_first[typical->samples->len / 2].time_s;
  g_autoptr(GPtrArray) processes = g_ptr_array_new();
  facts.private_bytes = facts.resident_bytes = facts.age_s = 0;
  for (size_t i = 0; i < serving->len; i++) {
    RecordedProcess *process = serving->pdata[i];
    if (recorded_process_get_first(process)->time_s <= middle_s &&
        recorded_process_get_last(process)->time_s >= middle_s)
      g_ptr_array_add(processes, process);
  }
  for (size_t i = 0; i < processes->len; i++) {
    const RecordedProcess *process = processes->pdata[i];
    // The very last sample may be of a process that is exiting.
    const MemorySample *late = recorded_process_get_first(process) + process->samples->len * 9 / 10;
    facts.private_bytes += late->private_bytes / (double)processes->len;
    facts.resident_bytes += late->resident_bytes / (double)processes->len;
    facts.age_s += (late->time_s - process->started_s) / processes->len;
  }
  facts.worker_count = typical->is_main ? 0 : processes->len;
  facts.profile = typical->profile;
  if (!facts.profile.runtime) facts.profile.runtime = get_runtime_by_name(typical->name);
  set_malloc_facts(&facts, processes);
  facts.inherited_free_bytes = get_inherited_free_bytes(recording, &facts);
  return facts;
}
