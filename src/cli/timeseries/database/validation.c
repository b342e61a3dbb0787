#include "cli/timeseries/database/validation.h"

#include "cli/support/error.h"
#include "cli/timeseries/database/schema.h"

enum { BUSY_TIMEOUT_MS = 5000 };

bool fail_damaged(GError **error, const char *cause) {
  return fail(error, "the recording is damaged (%s); try sqlite3's .recover", cause);
}

static bool set_read_error(sqlite3 *database, GError **error) {
  return sqlite3_errcode(database) == SQLITE_CORRUPT ? fail_damaged(error, sqlite3_errmsg(database))
                                                     : fail(error, "%s", sqlite3_errmsg(database));
}

static sqlite3_stmt *prepare_identity_query(sqlite3 *database) {
  return database_prepare(database, "SELECT * FROM pragma_application_id, pragma_user_version");
}

// Checking each row of `samples` would take longer than reading it, and its reader sees errors
// anyway. Counting its rows checks the structure of its pages.
static bool check_tables(sqlite3 *database, GError **error) {
  g_autoptr(sqlite3_stmt) check = database_prepare(
      database, "SELECT (SELECT count(*) FROM samples NOT INDEXED), count(*)"
                " FROM sqlite_schema, pragma_quick_check(name)"
                " WHERE type = 'table' AND name != 'samples' AND quick_check != 'ok'");
  if (!database_next(check)) return set_read_error(database, error);
  return sqlite3_column_int(check, 1) == 0 || fail_damaged(error, sqlite3_errstr(SQLITE_CORRUPT));
}

bool recording_validate(sqlite3 *database, GError **error) {
  g_autoptr(sqlite3_stmt) identity = prepare_identity_query(database);
  if (!database_next(identity)) return set_read_error(database, error);
  if (sqlite3_column_int(identity, 0) != RECORDING_APPLICATION_ID)
    return fail(error, "it is an SQLite file, but not a recording by 'tine watch'");
  int version = sqlite3_column_int(identity, 1);
  if (version > RECORDING_VERSION)
    return fail(error, "it is a recording of version %d, from a newer tine", version);

  const char *missing_table = schema_find_missing_table(database, version);
  if (missing_table) {
    g_autofree char *cause = g_strdup_printf("it has no table '%s'", missing_table);
    return fail_damaged(error, cause);
  }
  return check_tables(database, error);
}

static sqlite3 *open_uri(const char *path, const char *parameters) {
  g_autofree char *absolute = g_canonicalize_filename(path, nullptr);
  g_autofree char *base = g_filename_to_uri(absolute, nullptr, nullptr);
  g_autofree char *uri = g_strconcat(base, parameters, nullptr);
  sqlite3 *database = nullptr;
  sqlite3_open_v2(uri, &database, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                  nullptr);
  sqlite3_busy_timeout(database, BUSY_TIMEOUT_MS);
  sqlite3_exec(database, "BEGIN", nullptr, nullptr, nullptr);
  return database;
}

// The copy of a killed recording needs a WAL file, which a read-only directory cannot hold.
static bool lacks_wal_access(sqlite3 *database) {
  g_autoptr(sqlite3_stmt) identity = prepare_identity_query(database);
  if (database_next(identity)) return false;
  int code = sqlite3_errcode(database);
  return code == SQLITE_READONLY || code == SQLITE_CANTOPEN || code == SQLITE_IOERR;
}

sqlite3 *recording_open_read_only(const char *path, GError **error) {
  g_autoptr(sqlite3) database = open_uri(path, "");
  if (lacks_wal_access(database)) {
    sqlite3_close_v2(database);
    database = open_uri(path, "?immutable=1");
  }
  return recording_validate(database, error) ? g_steal_pointer(&database) : nullptr;
}
