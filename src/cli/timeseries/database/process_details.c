#include "cli/timeseries/database/process_details.h"

#include <math.h>

// A row is written at a process's first sample, and whenever its high-water mark has risen.
static void read_peaks(sqlite3_stmt *query, RecordedProcess *process) {
  database_bind(query, 1, &process->id);
  if (!database_next(query)) return;
  double first_s = sqlite3_column_double(query, 0);
  float high_water_bytes = process->initial_peak_bytes = (float)sqlite3_column_double(query, 1);
  bool has_row = database_next(query);
  RECORDS_EACH(MemorySample, sample, process->samples) {
    if (sample->time_s < first_s) continue;
    sample->peak_bytes = sample->resident_bytes;
    for (; has_row && sqlite3_column_double(query, 0) <= sample->time_s;
         has_row = database_next(query)) {
      float bytes = (float)sqlite3_column_double(query, 1);
      // The first sample after an append repeats the mark.
      if (bytes != high_water_bytes) sample->peak_bytes = fmaxf(sample->peak_bytes, bytes);
      high_water_bytes = bytes;
    }
  }
}

static uint64_t get_count(sqlite3_stmt *query, int column) {
  return MAX(0, sqlite3_column_int64(query, column));
}

static void read_malloc_samples(sqlite3_stmt *query, RecordedProcess *process) {
  database_bind(query, 1, &process->id);
  while (database_next(query)) {
    MallocSample sample = {sqlite3_column_double(query, 0),
                           {get_count(query, 1), get_count(query, 2), get_count(query, 3),
                            get_count(query, 4), get_count(query, 5)}};
    g_array_append_val(process->malloc_samples, sample);
  }
}

static void read_profile(sqlite3_stmt *query, RecordedProcess *process) {
  database_bind(query, 1, &process->id);
  if (!database_next(query)) return;
  process->profile = (ProcessProfile){
      .allocator = allocator_parse(database_text(query, 0)),
      .runtime = runtime_parse(database_text(query, 1)),
      .server = server_parse(database_text(query, 2)),
      .arena_max = make_count_if(sqlite3_column_type(query, 3) != SQLITE_NULL, get_count(query, 3)),
      .is_preloaded = {sqlite3_column_type(query, 4) != SQLITE_NULL, get_count(query, 4) > 0},
  };
}

void recording_read_process_details(Recording *recording) {
  g_autoptr(sqlite3_stmt) peaks = database_prepare(
      recording->database,
      "SELECT time_s, peak_rss_bytes FROM peaks WHERE process_id = ? ORDER BY time_s");
  g_autoptr(sqlite3_stmt) malloc_samples = database_prepare(
      recording->database, "SELECT time_s, in_use_bytes, free_bytes, free_resident_bytes,"
                           " trimmable_bytes, arena_count FROM malloc"
                           " WHERE process_id = ? ORDER BY time_s");
  g_autoptr(sqlite3_stmt) profile = database_prepare(
      recording->database, "SELECT allocator, runtime, server, arena_max, is_preloaded"
                           " FROM profiles WHERE process_id = ?");
  for (size_t i = 0; i < recording->processes->len; i++) {
    read_peaks(peaks, recording->processes->pdata[i]);
    read_malloc_samples(malloc_samples, recording->processes->pdata[i]);
    read_profile(profile, recording->processes->pdata[i]);
  }
}
