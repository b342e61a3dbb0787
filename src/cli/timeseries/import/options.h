// The options and limits for importing a file.
#pragma once

#include "cli/timeseries/series.h"

enum {
  IMPORT_MAX_SERIES = 1000,
  IMPORT_MAX_SHORT_SERIES = 20'000, // Before short-lived processes are combined or left out.
};

// Each is the text of a command-line option, or NULL.
typedef struct {
  char *unit;        // Of memory values that name none.
  char *time_unit;   // Of times that are plain numbers.
  char *date_order;  // "dmy", "mdy" or "ymd".
  char *decimal;     // "point" or "comma".
  char *time_column; // A heading, or a number from 1.
  char *column;      // The same, for the one column to read.
  char *encoding;    // A name that iconv accepts.
  char *interval;    // The time between samples that have no timestamps.
  double interval_s; // Its value, from import_options_check.
} ImportOptions;

// Sets the error for too many series, and returns false.
bool import_fail_series_count(GError **error);

// Fails as a usage error if an option's value is not one of those allowed.
[[nodiscard]] bool import_options_check(ImportOptions *options, GError **error);
