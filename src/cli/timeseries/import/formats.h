// The reader of each format. Each starts at the beginning of `stream`.
#pragma once

#include "cli/timeseries/import/options.h"
#include "cli/timeseries/import/text_stream.h"

typedef bool FormatReader(TextStream *stream, const ImportOptions *options, SeriesSet *series_set,
                          GError **error);

FormatReader import_table, import_heroku, import_mprof, import_prometheus, import_watch_output;
