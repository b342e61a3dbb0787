// A file of memory over time, and the options for reading it, as trend, report, compare and
// metrics share them.
#pragma once

#include "cli/timeseries/analysis/endpoints.h"
#include "cli/timeseries/analysis/findings.h"
#include "cli/timeseries/database/reader.h"
#include "cli/timeseries/import/import.h"

#include <stdint.h>

// A file's contents and results.
typedef struct {
  Recording *recording; // NULL unless the file is a recording.
  SeriesSet *series_set;
  TrendReport *report;
  Findings findings;
  GArray *endpoints; // Endpoint, largest growth first. NULL without an access log.
} Analysis;

void analysis_clear(Analysis *analysis);

typedef struct {
  ImportOptions import;
  char *limit;
  uint64_t limit_bytes;
  char *access_log;         // Set by the subcommands that offer SOURCE_ACCESS_LOG_OPTION.
  GOptionEntry entries[16]; // For Usage: the subcommand's own options, then these.
  Analysis analysis;
} Source;

#define SOURCE_ACCESS_LOG_OPTION(source)                                                           \
  {"access-log",                                                                                   \
   0,                                                                                              \
   0,                                                                                              \
   G_OPTION_ARG_FILENAME,                                                                          \
   &(source)->access_log,                                                                          \
   "Rank the endpoints in this log by the growth that coincides with them",                        \
   "FILE"}

// `command_options` ends with G_OPTION_ENTRY_NULL, has at most four options, and may be NULL.
void source_init(Source *source, const GOptionEntry *command_options);

// Once the command line has been parsed.
[[nodiscard]] bool source_check_options(Source *source, GError **error);

// Reads a recording or an export ("-" is standard input), and classifies it.
// `analysis` must be cleared even after a failure.
[[nodiscard]] bool source_read(const Source *source, const char *path, Analysis *analysis,
                               GError **error);

// The same, into the source's own `analysis`.
[[nodiscard]] bool source_analyse(Source *source, const char *path, GError **error);

// Closes the file, and keeps the options.
void source_close(Source *source);
void source_clear(Source *source);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Source, source_clear)
