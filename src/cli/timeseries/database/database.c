#include "cli/timeseries/database/database.h"

sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql) {
  sqlite3_stmt *statement = nullptr;
  sqlite3_prepare_v2(database, sql, -1, &statement, nullptr);
  return statement;
}

void database_bind(sqlite3_stmt *statement, int count, const double *numbers) {
  sqlite3_reset(statement);
  for (int i = 0; i < count && statement; i++) sqlite3_bind_double(statement, i + 1, numbers[i]);
}

double database_query_number(sqlite3 *database, const char *sql) {
  g_autoptr(sqlite3_stmt) query = database_prepare(database, sql);
  return database_next(query) ? sqlite3_column_double(query, 0) : 0;
}

bool database_is_empty(sqlite3 *database) {
  return database_query_number(database, "SELECT count(*) = 0 FROM sqlite_schema") == 1;
}
