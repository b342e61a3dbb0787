// Output of a command that was run repeatedly, with one timestamp for each block of lines:
// `top -b`, or `date` followed by `kubectl top`, `docker stats`, `free` or `ps`.
#pragma once

#include "cli/timeseries/import/text_stream.h"

typedef struct {
  bool is_enabled;
  bool has_repeated_heading; // Lines between a timestamp and the heading are then a summary.
  char *heading;             // The first line of headings, or NULL.
  double interval_s;         // If positive, blocks have no timestamps and are this far apart.

  char time[80]; // Of the current block; empty before the first.
  size_t block_count;
  bool is_in_table;
} BlockFilter;

// Examines the start of `stream` to set up the filter, and rewinds it.
void block_filter_init(BlockFilter *filter, TextStream *stream, double interval_s);
void block_filter_clear(BlockFilter *filter);

// The next line of data, whose timestamp is then in `filter->time`. A disabled filter passes every
// line.
char *block_filter_read_line(BlockFilter *filter, TextStream *stream);
void block_filter_rewind(BlockFilter *filter, TextStream *stream);
