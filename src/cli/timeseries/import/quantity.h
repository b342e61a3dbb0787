// Numbers with units, as they stand in cells: "980 MiB", "1.234,5", "1 234", "1.2e9".
#pragma once

#include "cli/support/duration.h"

// What a number's own spelling says about the decimal mark. A set of these is an unsigned.
enum {
  MARK_POINT = 1,
  MARK_COMMA = 2,
  MARK_POINT_OR_GROUP = 4, // 1.234
  MARK_COMMA_OR_GROUP = 8, // 1,234
};

typedef struct {
  double value;
  char unit[32];      // The rest of the cell, which may be empty.
  bool has_limit;     // The cell is like "300MiB / 2GiB".
  double limit_bytes; // Its second size, or 0.
  unsigned mark;
} Quantity;

// Fails unless the cell starts with a number and has no digits after it but a limit's. `comma` says
// that the decimal mark is a comma, where the number itself does not.
bool quantity_parse(const char *cell, bool comma, Quantity *quantity);

// Whether the cell stands for no value: empty, NaN, null, a dash or a spreadsheet's error.
bool cell_is_missing(const char *cell);

// The size of a unit, or 0 if it is none. With `decimal`, kB, MB and GB are powers of 1000.
double unit_get_bytes(const char *unit, bool decimal);
