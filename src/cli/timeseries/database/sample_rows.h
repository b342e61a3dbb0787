// Turns a sampler's samples into the rows of a recording, and queues them.
#pragma once

#include "cli/process/sampler.h"
#include "cli/timeseries/database/write_queue.h"

typedef struct {
  sqlite3 *database;
  GPtrArray *statements; // sqlite3_stmt
  GQueue *queue;
  bool records_arguments;
  double resumed_s; // When appending, the time of the last earlier sample, until a new one follows.
} SampleRows;

// Fails if a table or a column is missing. `rows` must be cleared in either case.
[[nodiscard]] bool sample_rows_init(SampleRows *rows, sqlite3 *database, bool records_arguments);
void sample_rows_clear(SampleRows *rows);

// Queues the row that describes a new recording, or makes `sampler` continue an earlier one.
void sample_rows_start(SampleRows *rows, const char *target, Sampler *sampler);

void sample_rows_add(SampleRows *rows, const Sampler *sampler);
