#include "cli/timeseries/database/sample_rows.h"

#include <math.h>

typedef enum {
  ADD_RECORDING,
  SET_PROCESS,
  END_PROCESS,
  END_EARLIER_PROCESSES,
  ADD_SAMPLE,
  ADD_PEAK,
  ADD_SHARING,
  ADD_REGION,
  ADD_MALLOC,
  SET_PROFILE,
  SET_PAUSES,
  ADD_COLLECTOR,
} Statement;

// Columns are named, since users may have added their own.
static const char *const statement_texts[ADD_COLLECTOR] = {
    [ADD_RECORDING] = "INSERT INTO recording (interval_s, target, tine_version)"
                      " SELECT ?, ?, ? WHERE NOT EXISTS (SELECT * FROM recording)",
    [SET_PROCESS] = "INSERT INTO processes (id, pid, parent_pid, is_main, is_forked, started_s,"
                    " name, command) VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE"
                    " SET (is_forked, name, command, ended_s) = (?5, ?7, ?8, NULL)",
    [END_PROCESS] = "UPDATE processes SET ended_s = ? WHERE id = ?",
    [END_EARLIER_PROCESSES] = "UPDATE processes SET ended_s = ? WHERE ended_s IS NULL",
    [ADD_SAMPLE] = "INSERT INTO samples (time_s, process_id, rss_bytes, anon_bytes, file_bytes,"
                   " shmem_bytes, swap_bytes, hugetlb_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_PEAK] = "INSERT INTO peaks (process_id, time_s, peak_rss_bytes) VALUES (?, ?, ?)",
    [ADD_SHARING] = "INSERT INTO sharing (process_id, time_s, rss_bytes, pss_bytes, uss_bytes,"
                    " swap_bytes, swap_pss_bytes) VALUES (?, ?, ?, ?, ?, ?, ?)",
    [ADD_REGION] = "INSERT INTO regions (process_id, time_s, rss_bytes, pss_bytes, uss_bytes,"
                   " swap_bytes, swap_pss_bytes, kind) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    [ADD_MALLOC] = "INSERT INTO malloc (process_id, time_s, in_use_bytes, free_bytes,"
                   " free_resident_bytes, trimmable_bytes, arena_count)"
                   " VALUES (?, ?, ?, ?, ?, ?, ?)",
    [SET_PROFILE] = "REPLACE INTO profiles (process_id, arena_max, is_preloaded, allocator,"
                    " runtime, server) VALUES (?, ?, ?, ?, ?, ?)",
    [SET_PAUSES] = "REPLACE INTO pauses (process_id, up_to_s, count) VALUES (?, ?, ?)",
};

static char *format_collector_insert(void) {
  GString *sql = g_string_new("INSERT INTO collector (process_id, time_s");
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++)
    g_string_append_printf(sql, ", %s", collector_metrics[i].name);
  g_string_append(sql, ") VALUES (?, ?");
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++) g_string_append(sql, ", ?");
  return g_string_free(g_string_append_c(sql, ')'), false);
}

static void finalize_statement(void *statement) {
  sqlite3_finalize(statement);
}

bool sample_rows_init(SampleRows *rows, sqlite3 *database, bool records_arguments) {
  *rows = (SampleRows){.database = database,
                       .statements = g_ptr_array_new_with_free_func(finalize_statement),
                       .queue = write_queue_new(),
                       .records_arguments = records_arguments};
  g_autofree char *collector_insert = format_collector_insert();
  for (int i = 0; i <= ADD_COLLECTOR; i++) {
    sqlite3_stmt *statement =
        database_prepare(database, i < ADD_COLLECTOR ? statement_texts[i] : collector_insert);
    if (!statement) return false;
    g_ptr_array_add(rows->statements, statement);
  }
  return true;
}

void sample_rows_clear(SampleRows *rows) {
  write_queue_free(rows->queue);
  g_ptr_array_unref(rows->statements);
}

// Queues a row from a RowTexts and a list of doubles.
#define ADD_ROW(rows, statement, texts, ...)                                                       \
  write_queue_add((rows)->queue, (rows)->statements->pdata[statement],                             \
                  G_N_ELEMENTS(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__}, texts)

static const RowTexts no_texts;

static double get_number(OptionalCount count) {
  return count.is_known ? (double)count.value : NAN;
}

void sample_rows_start(SampleRows *rows, const char *target, Sampler *sampler) {
  RowTexts texts = {{target, TINE_COMMAND_VERSION}};
  ADD_ROW(rows, ADD_RECORDING, texts, sampler->interval_s);
  rows->resumed_s = database_query_number(rows->database, "SELECT max(time_s) FROM samples");
  sampler_resume(sampler, rows->resumed_s,
                 (int64_t)database_query_number(rows->database, "SELECT max(id) FROM processes"));
  g_autoptr(sqlite3_stmt) running = database_prepare(
      rows->database, "SELECT id, pid, started_s FROM processes WHERE ended_s IS NULL");
  while (database_next(running))
    sampler_reserve_id(sampler, (ReservedId){sqlite3_column_int64(running, 0),
                                             sqlite3_column_int(running, 1),
                                             sqlite3_column_double(running, 2)});
}

static void add_process(SampleRows *rows, const SampledProcess *sampled) {
  const Process *process = sampled->process;
  g_autofree char *command =
      rows->records_arguments ? process_read_command(process) : process_read_executable(process);
  RowTexts texts = {{process->name, command}};
  ADD_ROW(rows, SET_PROCESS, texts, sampled->id, process->pid, process->parent_pid,
          sampled->is_main, process->forked_without_exec, sampled->started_s);
}

static void add_usage(SampleRows *rows, const SampledProcess *sampled, const MemoryUsage *usage,
                      const char *kind) {
  ADD_ROW(rows, kind ? ADD_REGION : ADD_SHARING, (RowTexts){{kind}}, sampled->id,
          sampled->detail_time_s, usage->rss_bytes, usage->pss_bytes, usage->uss_bytes,
          usage->swap_bytes, usage->swap_pss_bytes);
}

static void add_collector(SampleRows *rows, const SampledProcess *sampled) {
  for (unsigned bucket = 0; bucket < RING_PAUSE_BUCKETS; bucket++)
    if (sampled->collector.pause_counts[bucket] > 0)
      ADD_ROW(rows, SET_PAUSES, no_texts, sampled->id,
              (double)ring_get_bucket_limit_ns(bucket) / 1e9,
              sampled->collector.pause_counts[bucket]);
  double numbers[2 + COLLECTOR_METRIC_COUNT] = {(double)sampled->id, sampled->detail_time_s};
  for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++)
    numbers[2 + i] = collector_metric_get_value(&collector_metrics[i], &sampled->collector);
  write_queue_add(rows->queue, rows->statements->pdata[ADD_COLLECTOR], G_N_ELEMENTS(numbers),
                  numbers, no_texts);
}

static void add_profile(SampleRows *rows, const SampledProcess *sampled) {
  const ProcessProfile *profile = &sampled->profile;
  RowTexts texts = {{allocator_get_name(profile->allocator), runtime_get_name(profile->runtime),
                     server_get_name(profile->server)}};
  ADD_ROW(rows, SET_PROFILE, texts, sampled->id, get_number(profile->arena_max),
          profile->is_preloaded.is_known ? (double)profile->is_preloaded.value : NAN);
}

static void add_details(SampleRows *rows, const SampledProcess *sampled) {
  if (sampled->uses_tine) add_collector(rows, sampled);
  for (int kind = 0; kind < REGION_KIND_COUNT; kind++) {
    const MemoryUsage *usage = &sampled->regions[kind];
    if (usage->rss_bytes + usage->swap_bytes > 0)
      add_usage(rows, sampled, usage, region_kind_get_name(kind));
  }
  add_usage(rows, sampled, &sampled->process->usage, nullptr);
  add_profile(rows, sampled);
}

static void add_sample(SampleRows *rows, const SampledProcess *sampled, double time_s) {
  if (sampled->id == 0) return; // Adopted since the sample.
  const ProcessCounters *counters = &sampled->process->counters;
  if (sampled->is_new) add_process(rows, sampled);
  ADD_ROW(rows, ADD_SAMPLE, no_texts, time_s, sampled->id,
          get_number(PROCFS_GET(counters, rss_bytes)), get_number(PROCFS_GET(counters, anon_bytes)),
          get_number(PROCFS_GET(counters, file_bytes)),
          get_number(PROCFS_GET(counters, shmem_bytes)),
          get_number(PROCFS_GET(counters, swap_bytes)), counters->hugetlb_bytes);
  if (sampled->has_new_peak)
    ADD_ROW(rows, ADD_PEAK, no_texts, sampled->id, time_s, counters->peak_rss_bytes);
  if (sampled->detail_time_s == time_s) add_details(rows, sampled);
  const MallocTotals *totals = &sampled->malloc_totals;
  if (sampled->malloc_time_s == time_s)
    ADD_ROW(rows, ADD_MALLOC, no_texts, sampled->id, time_s, totals->in_use_bytes,
            totals->free_bytes, totals->free_resident_bytes, totals->trimmable_bytes,
            totals->arena_count);
}

void sample_rows_add(SampleRows *rows, const Sampler *sampler) {
  // SET_PROCESS clears `ended_s` again for those that still run.
  if (rows->resumed_s > 0) ADD_ROW(rows, END_EARLIER_PROCESSES, no_texts, sampler->time_s);
  rows->resumed_s = 0;
  for (size_t i = 0; i < sampler->exited->len; i++)
    ADD_ROW(rows, END_PROCESS, no_texts, sampler->time_s,
            ((SampledProcess *)sampler->exited->pdata[i])->id);
  for (size_t i = 0; i < sampler->sampled->len; i++)
    add_sample(rows, sampler->sampled->pdata[i], sampler->time_s);
}
