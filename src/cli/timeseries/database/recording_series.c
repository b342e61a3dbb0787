// Workers are classified by their private memory: that is what each one costs, and it rises when a
// worker writes to what it inherited, which leaves RSS as it was.
#include "cli/timeseries/database/recording_series.h"

#include "cli/timeseries/database/region_growth.h"

#include <math.h>

// A program with a smaller fraction of the process tree's memory is minor.
static constexpr double MINOR_FRACTION = 0.1;
enum { MIN_SAMPLES = 8, MAX_PROGRAMS = 20 };

typedef struct {
  char *name;
  GPtrArray *processes;
  double weight; // Private bytes, added over all samples.
  size_t max_sample_count;
} Program;

static void program_free(Program *program) {
  g_free(program->name);
  g_ptr_array_unref(program->processes);
  g_free(program);
}

// "worker-3" and "worker-4" are one program.
static char *format_program_name(const RecordedProcess *process, bool is_only_process) {
  size_t length = strlen(process->name);
  while (!process->is_main && length > 1 && strchr("0123456789-_ :#[]", process->name[length - 1]))
    length--;
  return g_strdup_printf("%.*s%s", (int)length, process->name,
                         is_only_process    ? ""
                         : process->is_main ? " (main process)"
                                            : " (each worker)");
}

static int compare_programs(const void *left, const void *right) {
  const Program *a = *(Program *const *)left, *b = *(Program *const *)right;
  return (a->weight < b->weight) - (a->weight > b->weight);
}

static GPtrArray *list_programs(const Recording *recording) {
  GPtrArray *programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free);
  g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < recording->processes->len; i++) {
    RecordedProcess *process = recording->processes->pdata[i];
    if (process->is_forked && !process->is_main && process->sharing->len == 0 &&
        process->samples->len < MIN_SAMPLES)
      continue;
    g_autofree char *name = format_program_name(process, recording->max_concurrent_count == 1);
    Program *program = g_hash_table_lookup(by_name, name);
    if (!program) {
      program = g_new(Program, 1);
      *program = (Program){.name = g_steal_pointer(&name), .processes = g_ptr_array_new()};
      g_ptr_array_add(programs, program);
      g_hash_table_insert(by_name, program->name, program);
    }
    g_ptr_array_add(program->processes, process);
    program->max_sample_count = MAX(program->max_sample_count, process->samples->len);
    for (const MemorySample *size = recorded_process_get_first(process);
         size <= recorded_process_get_last(process); size++)
      program->weight += size->private_bytes;
  }
  g_ptr_array_sort(programs, compare_programs);
  return programs;
}

static bool has_peak(const MemorySample *sample) {
  constexpr float MIN_EXCESS_BYTES = 1 << 20;
  return sample->peak_bytes > sample->resident_bytes + MIN_EXCESS_BYTES;
}

// Adds what the process took between two samples to the series' size `bytes`.
static void add_peak(TimeSeries *series, const RecordedProcess *process, const MemorySample *sample,
                     double bytes) {
  Peak peak = {sample->time_s, bytes + sample->peak_bytes - sample->resident_bytes, process->pid};
  g_array_append_val(series->peaks, peak);
}

static int compare_times(const void *left, const void *right) {
  const Point *a = left, *b = right;
  return (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

static void add_service_peaks(const Recording *recording, TimeSeries *service) {
  for (size_t i = 0; i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    RECORDS_EACH(const MemorySample, sample, process->samples) {
      if (!has_peak(sample)) continue;
      const Point *total = bsearch(&(Point){sample->time_s, 0}, recording->totals->data,
                                   recording->totals->len, sizeof(Point), compare_times);
      if (total) add_peak(service, process, sample, total->bytes);
    }
  }
}

static void add_program(const Recording *recording, const Program *program, TimeSeries *series) {
  // A parent's pages become private when its workers copy them, without any allocation by the
  // parent.
  const RecordedProcess *first = program->processes->pdata[0];
  bool by_private_memory =
      !first->is_main || (first->is_forked && recording->max_concurrent_count == 1);
  double running_bytes = 0;
  for (size_t i = 0; i < program->processes->len; i++) {
    const RecordedProcess *process = program->processes->pdata[i];
    // A start time is known only to a tick of the kernel's clock.
    double start_s = fmin(recorded_process_get_first(process)->time_s, fmax(process->started_s, 0));
    Run run = {series->points->len, process->samples->len, start_s,
               recorded_process_get_last(process)->time_s < recording_get_end_s(recording),
               process->pid};
    g_array_append_val(series->runs, run);
    for (const MemorySample *size = recorded_process_get_first(process);
         size <= recorded_process_get_last(process); size++) {
      double bytes = by_private_memory ? size->private_bytes : size->resident_bytes;
      series_add_point(series, size->time_s, bytes);
      if (has_peak(size)) add_peak(series, process, size, bytes);
    }
    if (!run.ended) running_bytes += recorded_process_get_last(process)->private_bytes;
  }
  const Point *total = &g_array_index(recording->totals, Point, recording->totals->len - 1);
  if (!first->is_main) series->base_bytes = fmax(0, total->bytes - running_bytes);
  recording_find_growth(recording, program->processes, by_private_memory, series);
}

SeriesSet *recording_build_series(const Recording *recording) {
  SeriesSet *series_set = series_set_new("recording");
  series_set->wall_clock = true;
  g_autoptr(GPtrArray) programs = list_programs(recording);
  double weight = 0;
  bool replaced = false;
  for (size_t i = 0; i < programs->len; i++) weight += ((Program *)programs->pdata[i])->weight;

  TimeSeries *all = recording->max_concurrent_count > 1
                        ? series_set_get_or_add(series_set, "all processes")
                        : nullptr;
  for (size_t i = 0; i < MIN(programs->len, MAX_PROGRAMS); i++) {
    const Program *program = programs->pdata[i];
    bool is_short_lived = program->max_sample_count < MIN_SAMPLES;
    if (all && is_short_lived) continue;
    TimeSeries *series = series_set_get_or_add(series_set, program->name);
    add_program(recording, program, series);
    series->minor = program->weight < MINOR_FRACTION * weight;
    for (size_t run = 0; run < series->runs->len; run++)
      replaced |= !series->minor && g_array_index(series->runs, Run, run).ended;
  }
  if (!all) return series_set;
  g_array_append_vals(all->points, recording->totals->data, recording->totals->len);
  all->is_service = true;
  add_service_peaks(recording, all);
  // Where processes are replaced, their own series show more than their sum does.
  all->minor = replaced;
  if (!replaced) {
    Run whole = {0, all->points->len, series_get_points(all)->time_s, false, 0};
    g_array_append_val(all->runs, whole);
  }
  recording_find_growth(recording, recording->processes, true, all);
  return series_set;
}
