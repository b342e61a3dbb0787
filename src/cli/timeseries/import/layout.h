// Where a table's data is: its first row, its headings, and the roles of its columns.
#pragma once

#include "cli/timeseries/import/grid.h"
#include "cli/timeseries/import/options.h"

enum { NO_COLUMN = -1 };

typedef struct {
  const Grid *grid;          // Only during layout_find.
  char separator;            // As row_reader_get_separator gives it.
  double default_unit_bytes; // The unit of the program that wrote the table, or 0.
  bool is_unit_inferred;     // That unit is inferred from the size of the machine.
  const ImportOptions *options;
  size_t first_row;
  GPtrArray *headings; // One for each column; "column 2" where the table has none.
  int time_column;
  bool has_dates;        // Or times of day, rather than numbers.
  int clock_column;      // The time of day, where `time_column` holds only the date.
  GArray *label_columns; // int: together they name a row's series.
  GArray *value_columns; // int: those with numbers.
} Layout;

[[nodiscard]] bool layout_find(Layout *layout, RowReader *reader, const ImportOptions *options,
                               GError **error);
void layout_clear(Layout *layout);

// Fails with "line 7, column 'rss': 'CELL' " and then the message.
bool layout_fail(const Layout *layout, const Row *row, int column, GError **error,
                 const char *format, ...) G_GNUC_PRINTF(5, 6);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)
