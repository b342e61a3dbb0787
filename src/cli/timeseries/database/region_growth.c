#include "cli/timeseries/database/region_growth.h"

#include <math.h>

typedef struct {
  double owned_bytes; // Resident or in swap.
  double shared_bytes;
} RegionUsage;

// Regions, with the collected heap divided by the collector's own metrics. Objects that outlived a
// collection count as live, since full collections, which alone can tell, are far apart.
static const char regions_sql[] =
    "WITH one AS (SELECT used_bytes - eden_bytes AS live, fragmented_bytes AS holes"
    "  FROM collector WHERE process_id = ?1 AND time_s = ?2)"
    " SELECT kind, rss_bytes + swap_bytes"
    "  - iif(kind = 'tine heap', (SELECT total(live + holes) FROM one), 0), rss_bytes - uss_bytes"
    "  FROM regions WHERE process_id = ?1 AND time_s = ?2"
    " UNION ALL SELECT 'live objects', live, 0 FROM one"
    " UNION ALL SELECT 'fragmentation', holes, 0 FROM one";

static GHashTable *read_regions(sqlite3_stmt *query, const RecordedProcess *process, size_t walk) {
  GHashTable *regions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  database_bind(
      query, 2,
      (double[]){process->id, g_array_index(process->sharing, MemorySample, walk).time_s});
  while (database_next(query)) {
    RegionUsage usage = {sqlite3_column_double(query, 1), sqlite3_column_double(query, 2)};
    g_hash_table_insert(regions, g_strdup(database_text(query, 0)),
                        g_memdup2(&usage, sizeof usage));
  }
  return regions;
}

static void add_growth(GArray *parts, const char *region, double bytes) {
  size_t i = 0;
  while (i < parts->len && !g_str_equal(g_array_index(parts, RegionGrowth, i).region, region)) i++;
  if (i == parts->len) g_array_append_vals(parts, &(RegionGrowth){g_intern_string(region), 0}, 1);
  g_array_index(parts, RegionGrowth, i).bytes += bytes;
}

static void add_process_growth(sqlite3_stmt *query, const RecordedProcess *process,
                               size_t first_walk, bool count_unsharing, GArray *parts) {
  g_autoptr(GHashTable) early = read_regions(query, process, first_walk);
  g_autoptr(GHashTable) late = read_regions(query, process, process->sharing->len - 1);
  GHashTableIter kinds;
  const char *kind;
  const RegionUsage *after, none = {};
  for (g_hash_table_iter_init(&kinds, late);
       g_hash_table_iter_next(&kinds, (void **)&kind, (void **)&after);) {
    const RegionUsage *before = g_hash_table_lookup(early, kind);
    if (!before) before = &none;
    double bytes = after->owned_bytes - before->owned_bytes;
    double newly_shared_bytes = after->shared_bytes - before->shared_bytes;
    if (count_unsharing && newly_shared_bytes < 0)
      add_growth(parts, "lost sharing", -newly_shared_bytes);
    // A worker that maps what its process tree already holds adds nothing.
    if (count_unsharing && !process->is_main) bytes -= fmax(0, newly_shared_bytes);
    add_growth(parts, g_str_equal(kind, "heap") ? "malloc heap" : kind, bytes);
  }
}

// The last walk in the first half of the process's lifetime.
static size_t find_middle_walk(const RecordedProcess *process) {
  double middle_s =
      (recorded_process_get_first(process)->time_s + recorded_process_get_last(process)->time_s) /
      2;
  size_t walk = 0;
  while (walk + 2 < process->sharing->len &&
         g_array_index(process->sharing, MemorySample, walk + 1).time_s <= middle_s)
    walk++;
  return walk;
}

void recording_find_growth(const Recording *recording, const GPtrArray *processes,
                           bool count_unsharing, TimeSeries *series) {
  g_autoptr(sqlite3_stmt) query = database_prepare(recording->database, regions_sql);
  for (size_t i = 0; i < processes->len; i++) {
    const RecordedProcess *process = processes->pdata[i];
    if (process->sharing->len < 2) continue;
    size_t first_walk = 0;
    while (first_walk + 2 < process->sharing->len &&
           g_array_index(process->sharing, MemorySample, first_walk).time_s <
               recorded_process_get_first(process)->time_s)
      first_walk++;
    add_process_growth(query, process, first_walk, count_unsharing, series->growth);
    add_process_growth(query, process, find_middle_walk(process), count_unsharing,
                       series->late_growth);
  }
}
