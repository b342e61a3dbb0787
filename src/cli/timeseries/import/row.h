// One row of cells, from a table, a block or a record.
#pragma once

#include <stddef.h>

typedef struct {
  char *const *cells; // Without surrounding spaces.
  size_t cell_count;
  size_t line; // From 1.
  bool is_last;
} Row;

// "" beyond the row's end.
static inline const char *row_get_cell(const Row *row, size_t column) {
  return column < row->cell_count ? row->cells[column] : "";
}
