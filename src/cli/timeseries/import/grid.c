#include "cli/timeseries/import/grid.h"

#include "cli/support/record.h"

#include <string.h>

enum { MAX_ROWS = 4000, MAX_BYTES = 8 << 20 };

static void clear_row(void *row) {
  g_free((void *)((Row *)row)->cells);
}

void grid_read(Grid *grid, RowReader *reader) {
  *grid = (Grid){g_string_chunk_new(1 << 16), records_new(sizeof(Row), clear_row)};
  size_t size_bytes = 0;
  for (const Row *row;
       grid->rows->len < MAX_ROWS && size_bytes < MAX_BYTES && (row = row_reader_next(reader));) {
    char **cells = g_new(char *, row->cell_count);
    for (size_t i = 0; i < row->cell_count; i++) {
      cells[i] = g_string_chunk_insert(grid->text, row->cells[i]);
      size_bytes += sizeof *cells + strlen(cells[i]);
    }
    Row copy = {cells, row->cell_count, row->line, row->is_last};
    g_array_append_val(grid->rows, copy);
  }
}

void grid_clear(Grid *grid) {
  g_string_chunk_free(grid->text);
  g_array_unref(grid->rows);
}
