#include "cli/timeseries/database/schema.h"

#include "cli/process/flight_recorder/collector_metrics.h"

#define PROCESS_KEY "  process_id INTEGER NOT NULL REFERENCES processes,"
#define USAGE_COLUMNS                                                                              \
  "  rss_bytes INTEGER, pss_bytes INTEGER, uss_bytes INTEGER, swap_bytes INTEGER,\n"               \
  "  swap_pss_bytes INTEGER,"

typedef struct {
  int version; // The first that has the table.
  const char *name;
  const char *columns;
  const char *key; // The primary key of a table without rowids, or NULL.
} Table;

static const Table tables[] = {
    {1, "recording", "  target TEXT NOT NULL, interval_s REAL NOT NULL, tine_version TEXT NOT NULL",
     nullptr},
    {1, "processes",
     "  id INTEGER PRIMARY KEY, pid INTEGER NOT NULL, parent_pid INTEGER NOT NULL,\n"
     "  is_main INTEGER NOT NULL, is_forked INTEGER NOT NULL, started_s REAL NOT NULL,\n"
     "  name TEXT NOT NULL, command TEXT, ended_s REAL",
     nullptr},
    {1, "samples",
     "  time_s REAL NOT NULL, process_id INTEGER NOT NULL REFERENCES processes,\n"
     "  rss_bytes INTEGER, anon_bytes INTEGER, file_bytes INTEGER, shmem_bytes INTEGER,\n"
     "  swap_bytes INTEGER, hugetlb_bytes INTEGER,",
     "time_s, process_id"},
    {1, "sharing", PROCESS_KEY " time_s REAL NOT NULL,\n" USAGE_COLUMNS, "process_id, time_s"},
    {1, "regions", PROCESS_KEY " time_s REAL NOT NULL,\n" USAGE_COLUMNS " kind TEXT NOT NULL,",
     "process_id, time_s, kind"},
    {1, "pauses", PROCESS_KEY " up_to_s REAL NOT NULL, count INTEGER,", "process_id, up_to_s"},
    {1, "collector", PROCESS_KEY " time_s REAL NOT NULL,", "process_id, time_s"},
    {2, "peaks", PROCESS_KEY " time_s REAL NOT NULL,\n  peak_rss_bytes INTEGER NOT NULL,",
     "process_id, time_s"},
    {2, "malloc",
     PROCESS_KEY " time_s REAL NOT NULL,\n"
                 "  in_use_bytes INTEGER NOT NULL, free_bytes INTEGER NOT NULL,\n"
                 "  free_resident_bytes INTEGER NOT NULL, trimmable_bytes INTEGER NOT NULL,\n"
                 "  arena_count INTEGER NOT NULL,",
     "process_id, time_s"},
    {2, "profiles",
     "  process_id INTEGER PRIMARY KEY REFERENCES processes, arena_max INTEGER,\n"
     "  is_preloaded INTEGER, allocator TEXT, runtime TEXT, server TEXT",
     nullptr},
};

static void append_table(GString *sql, const Table *table) {
  g_string_append_printf(sql, "CREATE TABLE %s (\n%s", table->name, table->columns);
  if (g_str_equal(table->name, "collector"))
    for (size_t i = 0; i < COLLECTOR_METRIC_COUNT; i++)
      g_string_append_printf(sql, "\n  %s NUMERIC,", collector_metrics[i].name);
  if (table->key)
    g_string_append_printf(sql, "\n  PRIMARY KEY (%s)) WITHOUT ROWID;", table->key);
  else
    g_string_append(sql, ");");
}

bool schema_migrate(sqlite3 *database, int version) {
  g_autoptr(GString) sql = g_string_new(nullptr);
  g_string_printf(sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;",
                  RECORDING_APPLICATION_ID, RECORDING_VERSION);
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    if (tables[i].version > version) append_table(sql, &tables[i]);
  return sqlite3_exec(database, sql->str, nullptr, nullptr, nullptr) == SQLITE_OK;
}

const char *schema_find_missing_table(sqlite3 *database, int version) {
  for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
    if (tables[i].version <= version &&
        sqlite3_table_column_metadata(database, "main", tables[i].name, nullptr, nullptr, nullptr,
                                      nullptr, nullptr, nullptr) != SQLITE_OK)
      return tables[i].name;
  return nullptr;
}
