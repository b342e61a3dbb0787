#include "cli/timeseries/database/aggregates.h"

#include "cli/support/record.h"

#include <math.h>

GArray *recording_list_final_usages(const Recording *recording) {
  GArray *usages = records_new(sizeof(FinalUsage), nullptr);
  for (size_t i = 0; i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    const MemorySample *last = recorded_process_get_last(process);
    if (last->time_s < recording_get_end_s(recording) || process->sharing->len == 0) continue;
    FinalUsage usage = {process->pid, process->name, process->is_main, (int64_t)last->private_bytes,
                        (int64_t)(last->resident_bytes - last->private_bytes)};
    g_array_append_val(usages, usage);
  }
  return usages;
}

// Each gives (name, value) rows for a process id and the time of a page-table walk.
static const char *const breakdown_queries[] = {
    [BREAKDOWN_BY_REGION] = "SELECT kind, pss_bytes + swap_pss_bytes FROM regions"
                            " WHERE process_id = ? AND time_s = ?",
    [BREAKDOWN_BY_GENERATION] =
        "WITH one AS (SELECT * FROM collector WHERE process_id = ? AND time_s = ?)"
        " SELECT 'processes', 1 FROM one UNION ALL SELECT 'permanent', permanent_bytes FROM one"
        " UNION ALL SELECT 'old (tenured)', tenured_bytes FROM one"
        " UNION ALL SELECT 'survivors', survivor_bytes FROM one"
        " UNION ALL SELECT 'new (eden)', eden_bytes FROM one"
        " UNION ALL SELECT 'free, between objects', fragmented_bytes FROM one",
};

static void clear_layer(void *layer) {
  g_free(((BreakdownLayer *)layer)->name);
}

static BreakdownLayer *find_or_add_layer(GArray *layers, const char *name) {
  RECORDS_EACH(BreakdownLayer, layer, layers)
    if (g_str_equal(layer->name, name)) return layer;
  g_array_append_vals(layers, &(BreakdownLayer){.name = g_strdup(name)}, 1);
  return &g_array_index(layers, BreakdownLayer, layers->len - 1);
}

static void add_process(Breakdown *breakdown, const RecordedProcess *process, sqlite3_stmt *query) {
  const MemorySample *walks = (const MemorySample *)process->sharing->data;
  double start_s = breakdown->start_s, step_s = breakdown->step_s;
  int first = (int)ceil((recorded_process_get_first(process)->time_s - start_s) / step_s - 1e-3);
  int last = (int)floor((recorded_process_get_last(process)->time_s - start_s) / step_s + 1e-3);
  size_t walk = 0;
  for (int i = MAX(first, 0); i <= MIN(last, BREAKDOWN_POINTS - 1); i++) {
    while (walk + 1 < process->sharing->len && walks[walk + 1].time_s <= start_s + i * step_s)
      walk++;
    database_bind(query, 2, (double[]){process->id, walks[walk].time_s});
    while (database_next(query))
      find_or_add_layer(breakdown->layers, database_text(query, 0))->values[i] +=
          round(sqlite3_column_double(query, 1));
  }
}

Breakdown recording_read_breakdown(const Recording *recording, BreakdownKind kind) {
  g_autoptr(sqlite3_stmt) query = database_prepare(recording->database, breakdown_queries[kind]);
  double start_s = g_array_index(recording->totals, Point, 0).time_s;
  Breakdown breakdown = {
      start_s, fmax(1e-6, (recording_get_end_s(recording) - start_s) / (BREAKDOWN_POINTS - 1)),
      records_new(sizeof(BreakdownLayer), clear_layer)};
  for (size_t i = 0; i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    if (process->sharing->len > 0) add_process(&breakdown, process, query);
  }
  return breakdown;
}

void breakdown_clear(Breakdown *breakdown) {
  g_array_unref(breakdown->layers);
}

struct ring_counters recording_read_pauses(const Recording *recording) {
  struct ring_counters counters = {};
  g_autoptr(sqlite3_stmt) counts = database_prepare(
      recording->database, "SELECT total(count) FROM pauses WHERE up_to_s > ? AND up_to_s <= ?");
  for (unsigned i = 0; i < RING_PAUSE_BUCKETS; i++) {
    double lower_s = i > 0 ? (double)ring_get_bucket_limit_ns(i - 1) / 1e9 : 0;
    database_bind(counts, 2, (double[]){lower_s, (double)ring_get_bucket_limit_ns(i) / 1e9});
    if (database_next(counts)) counters.pause_counts[i] = sqlite3_column_int64(counts, 0);
    counters.pauses += counters.pause_counts[i];
  }
  g_autoptr(sqlite3_stmt) maximum =
      database_prepare(recording->database,
                       "SELECT 1e9 * max((SELECT pause_max_s FROM collector WHERE process_id = id"
                       " ORDER BY time_s DESC LIMIT 1)) FROM processes");
  if (database_next(maximum)) counters.pause_max_ns = sqlite3_column_int64(maximum, 0);
  return counters;
}
