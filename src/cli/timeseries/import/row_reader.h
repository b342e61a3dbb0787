// Reads text as rows of cells, whether it is delimited, aligned by spaces, in blocks or in named
// fields. Blocks and named fields get a first row of headings.
#pragma once

#include "cli/timeseries/import/row.h"
#include "cli/timeseries/import/text_stream.h"

typedef struct RowReader RowReader;

// `interval_s` is the time between samples that have no timestamps, or 0.
RowReader *row_reader_new(TextStream *stream, double interval_s);
void row_reader_free(RowReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowReader, row_reader_free)

// The next row with any text, valid until the next call; NULL at the end.
const Row *row_reader_next(RowReader *reader);

// Restarts at the row with this index.
void row_reader_seek(RowReader *reader, size_t row_index);

// ' ' for aligned text, and '\0' for named fields, whose numbers have a decimal point.
char row_reader_get_separator(const RowReader *reader);
