// What the writer and the readers of recordings share. docs/recording.md describes the tables.
//
// Later versions may add tables and columns, but never change the meaning of one.
#pragma once

#include <glib.h>
#include <sqlite3.h>

enum { RECORDING_APPLICATION_ID = 0x74696e65 /* "tine" */, RECORDING_VERSION = 2 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

// NULL if the recording lacks what the statement needs. Stepping a NULL statement gives no rows.
sqlite3_stmt *database_prepare(sqlite3 *database, const char *sql);

// Starts the statement afresh with `count` numbers as its parameters.
void database_bind(sqlite3_stmt *statement, int count, const double *numbers);

// The first column of the first row, or 0 if there is none.
double database_query_number(sqlite3 *database, const char *sql);

// Whether it is a readable database without tables.
bool database_is_empty(sqlite3 *database);

static inline bool database_next(sqlite3_stmt *statement) {
  return statement && sqlite3_step(statement) == SQLITE_ROW;
}

// "" for NULL.
static inline const char *database_text(sqlite3_stmt *statement, int column) {
  const unsigned char *text = sqlite3_column_text(statement, column);
  return text ? (const char *)text : "";
}
