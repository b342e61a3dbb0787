// The first rows of a table, held in memory to find its layout.
#pragma once

#include "cli/timeseries/import/row_reader.h"

typedef struct {
  GStringChunk *text;
  GArray *rows; // Row
} Grid;

void grid_read(Grid *grid, RowReader *reader);
void grid_clear(Grid *grid);

static inline const Row *grid_row(const Grid *grid, size_t row) {
  return &g_array_index(grid->rows, Row, row);
}

static inline const char *grid_cell(const Grid *grid, size_t row, size_t column) {
  return row_get_cell(grid_row(grid, row), column);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)
