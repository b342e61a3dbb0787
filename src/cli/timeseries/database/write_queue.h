// Rows that wait for SQLite's write lock, which another connection may hold for a long time.
#pragma once

#include "cli/timeseries/database/database.h"

enum { MAX_ROW_TEXTS = 3 };

typedef struct {
  const char
      *texts[MAX_ROW_TEXTS]; // Any bytes, or NULL. They are the parameters after the numbers.
} RowTexts;

GQueue *write_queue_new(void);
void write_queue_free(GQueue *queue);

// Copies the parameters of one execution of `statement`. A NAN is written as NULL.
void write_queue_add(GQueue *queue, sqlite3_stmt *statement, int number_count,
                     const double *numbers, RowTexts texts);

// Writes all rows in one transaction, and returns SQLite's result code. After a failure the rows
// are still queued, and the caller rolls back.
int write_queue_flush(GQueue *queue, sqlite3 *database);
