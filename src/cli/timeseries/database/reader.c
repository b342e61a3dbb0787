#include "cli/timeseries/database/reader.h"

#include "cli/support/error.h"
#include "cli/timeseries/database/process_details.h"
#include "cli/timeseries/database/validation.h"

#include <math.h>

enum { MAX_SAMPLE_ROWS = 700000, MAX_SHARING_ROWS = 200000 };

static constexpr double LOADING_S = 0.1;

static void recorded_process_free(RecordedProcess *process) {
  g_free(process->name);
  g_array_unref(process->samples);
  g_array_unref(process->sharing);
  g_array_unref(process->malloc_samples);
  g_free(process);
}

// The time that all processes were watched for, added up.
static double query_total_duration_s(sqlite3 *database) {
  return database_query_number(
      database, "SELECT total(coalesce(ended_s, (SELECT max(time_s) FROM samples)) -"
                " max(started_s, (SELECT min(time_s) FROM samples))) FROM processes");
}

static void read_sharing(sqlite3_stmt *query, RecordedProcess *process, double step_s) {
  database_bind(query, 2, (double[]){process->id, 0});
  for (double previous_s = 0; database_next(query);) {
    MemorySample below = {sqlite3_column_double(query, 0), 0,
                          (float)sqlite3_column_double(query, 1),
                          (float)sqlite3_column_double(query, 2), NAN};
    if (!(below.time_s > previous_s)) break;
    g_array_append_val(process->sharing, below);
    if (below.time_s - previous_s < 2 * step_s && step_s > 10)
      database_bind(query, 2, (double[]){process->id, below.time_s + step_s});
    previous_s = below.time_s;
  }
}

static GHashTable *read_processes(Recording *recording, double sharing_step_s) {
  GHashTable *by_id = g_hash_table_new(nullptr, nullptr);
  g_autoptr(sqlite3_stmt) query = database_prepare(
      recording->database, "SELECT id, pid, name, is_main, is_forked, started_s FROM processes");
  g_autoptr(sqlite3_stmt) sharing = database_prepare(
      recording->database, "SELECT time_s, rss_bytes - pss_bytes + swap_bytes - swap_pss_bytes,"
                           " rss_bytes - uss_bytes + swap_bytes - swap_pss_bytes"
                           " FROM sharing WHERE process_id = ? AND time_s > ? ORDER BY time_s");
  while (database_next(query)) {
    RecordedProcess *process = g_new(RecordedProcess, 1);
    *process = (RecordedProcess){.id = sqlite3_column_int(query, 0),
                                 .pid = sqlite3_column_int(query, 1),
                                 .name = g_strdup(database_text(query, 2)),
                                 .is_main = sqlite3_column_int(query, 3),
                                 .is_forked = sqlite3_column_int(query, 4),
                                 .started_s = sqlite3_column_double(query, 5),
                                 .samples = g_array_new(false, false, sizeof(MemorySample)),
                                 .sharing = g_array_new(false, false, sizeof(MemorySample)),
                                 .malloc_samples = g_array_new(false, false, sizeof(MallocSample)),
                                 .initial_peak_bytes = NAN};
    read_sharing(sharing, process, sharing_step_s);
    g_ptr_array_add(recording->processes, process);
    g_hash_table_insert(by_id, GINT_TO_POINTER((int)process->id), process);
  }
  return by_id;
}

// The slower of two rates if they agree in direction, so that a single jump does not go on.
static double choose_min_rate(double first, double second) {
  return first * second <= 0 ? 0 : fabs(first) < fabs(second) ? first : second;
}

// Sharing that was being lost at the last walk goes on being lost. A constant value would end the
// series in a false plateau.
static MemorySample extrapolate_sharing(const MemorySample *last, double time_s) {
  double early_s = last[-1].time_s - last[-2].time_s, late_s = last->time_s - last[-1].time_s;
  double proportional_rate =
      choose_min_rate((last[-1].proportional_bytes - last[-2].proportional_bytes) / early_s,
                      (last->proportional_bytes - last[-1].proportional_bytes) / late_s);
  double private_rate = choose_min_rate((last[-1].private_bytes - last[-2].private_bytes) / early_s,
                                        (last->private_bytes - last[-1].private_bytes) / late_s);
  double ahead_s = time_s - last->time_s;
  return (MemorySample){time_s, 0,
                        fmax(0, last->proportional_bytes + fmin(0, proportional_rate) * ahead_s),
                        fmax(0, last->private_bytes + fmin(0, private_rate) * ahead_s), NAN};
}

// Sharing is read seldom, so it is interpolated to the time of each sample. Times must rise.
static MemorySample interpolate_sharing(RecordedProcess *process, double time_s) {
  const MemorySample *walks = (const MemorySample *)(void *)process->sharing->data;
  while (process->next_sharing + 1 < process->sharing->len &&
         walks[process->next_sharing].time_s < time_s)
    process->next_sharing++;
  const MemorySample *after = &walks[process->next_sharing],
                     *before = after > walks ? after - 1 : after;
  if (time_s > after->time_s && process->next_sharing >= 2)
    return extrapolate_sharing(after, time_s);
  double share = after == before ? 0 : (time_s - before->time_s) / (after->time_s - before->time_s);
  float late = (float)CLAMP(share, 0, 1), early = 1 - late;
  return (MemorySample){time_s, 0,
                        early * before->proportional_bytes + late * after->proportional_bytes,
                        early * before->private_bytes + late * after->private_bytes, NAN};
}

static MemorySample make_sample(RecordedProcess *process, double time_s, float resident_bytes) {
  MemorySample size = {time_s, resident_bytes, resident_bytes, resident_bytes, NAN};
  if (process->sharing->len == 0) {
    // A child that ended before its first walk has had little time to write what it inherited.
    if (process->is_forked && !process->is_main) size.proportional_bytes = 0;
    return size;
  }
  MemorySample below = interpolate_sharing(process, time_s);
  size.proportional_bytes = fmaxf(resident_bytes - below.proportional_bytes, 1);
  size.private_bytes = fmaxf(resident_bytes - below.private_bytes, 1);
  return size;
}

// Returns SQLite's last result.
static int read_samples(Recording *recording, GHashTable *by_id, double step_s) {
  g_autoptr(sqlite3_stmt) query = database_prepare(
      recording->database,
      "SELECT time_s, process_id, rss_bytes + ifnull(swap_bytes, 0) + hugetlb_bytes"
      " FROM samples WHERE time_s >= ? ORDER BY time_s");
  if (!query) return SQLITE_ERROR;
  database_bind(query, 1, (double[]){0});
  Point *total = nullptr;
  size_t concurrent_count = 0;
  int result;
  while ((result = sqlite3_step(query)) == SQLITE_ROW) {
    double time_s = sqlite3_column_double(query, 0), bytes = sqlite3_column_double(query, 2);
    RecordedProcess *process =
        g_hash_table_lookup(by_id, GINT_TO_POINTER(sqlite3_column_int(query, 1)));
    if (sqlite3_column_type(query, 2) == SQLITE_NULL) continue;
    if (!process || !(bytes >= 0 && bytes < 1e18 && time_s < 1e11)) continue;
    if (total && time_s < total->time_s) return SQLITE_CORRUPT;
    if (total && time_s > total->time_s && time_s < total->time_s + step_s) {
      database_bind(query, 1, (double[]){total->time_s + step_s});
      continue;
    }
    if (!total || time_s > total->time_s) {
      g_array_append_vals(recording->totals, &(Point){time_s, 1}, 1);
      total = &g_array_index(recording->totals, Point, recording->totals->len - 1);
      concurrent_count = 0;
    }
    MemorySample size = make_sample(process, time_s, (float)fmax(bytes, 1));
    g_array_append_val(process->samples, size);
    total->bytes += size.proportional_bytes;
    concurrent_count++;
    recording->max_concurrent_count = MAX(recording->max_concurrent_count, concurrent_count);
  }
  return result;
}

// A command's first sample is taken as it is being loaded, which is no part of its warm-up.
static void skip_loading(Recording *recording) {
  RecordedProcess *first = recording->processes->pdata[0];
  if (first->samples->len < 2 ||
      recorded_process_get_first(first)->time_s - first->started_s > LOADING_S)
    return;
  double second_s = recorded_process_get_first(first)[1].time_s;
  for (size_t i = 0; i < recording->processes->len; i++) {
    const RecordedProcess *process = recording->processes->pdata[i];
    if (process->samples->len > 1 && recorded_process_get_first(process)->time_s < second_s)
      g_array_remove_index(process->samples, 0);
  }
  g_array_remove_index(recording->totals, 0);
}

Recording *recording_read(const char *path, GError **error) {
  g_autoptr(Recording) recording = g_new(Recording, 1);
  *recording = (Recording){
      .database = recording_open_read_only(path, error),
      .processes = g_ptr_array_new_with_free_func((GDestroyNotify)recorded_process_free),
      .totals = g_array_new(false, false, sizeof(Point))};
  if (!recording->database) return nullptr;
  double all_s = query_total_duration_s(recording->database);
  double interval_s =
      database_query_number(recording->database, "SELECT interval_s FROM recording");
  g_autoptr(GHashTable) by_id = read_processes(recording, all_s / MAX_SHARING_ROWS);
  double step_s = all_s / MAX_SAMPLE_ROWS;
  int result = read_samples(recording, by_id, step_s > interval_s ? step_s : 0);
  if (result != SQLITE_DONE || recording->totals->len == 0) {
    if (result == SQLITE_DONE)
      fail(error, "it holds no samples");
    else
      fail_damaged(error, sqlite3_errstr(result));
    return nullptr;
  }
  size_t kept = 0;
  for (size_t i = 0; i < recording->processes->len; i++) {
    RecordedProcess *process = recording->processes->pdata[i];
    if (process->samples->len == 0) continue;
    recording->processes->pdata[i] = recording->processes->pdata[kept];
    recording->processes->pdata[kept++] = process;
  }
  g_ptr_array_set_size(recording->processes, (int)kept);
  skip_loading(recording);
  recording_read_process_details(recording);
  return g_steal_pointer(&recording);
}

void recording_free(Recording *recording) {
  g_ptr_array_unref(recording->processes);
  g_array_unref(recording->totals);
  sqlite3_close_v2(recording->database);
  g_free(recording);
}
