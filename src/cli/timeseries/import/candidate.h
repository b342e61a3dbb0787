// One column of one group of rows, which becomes a series if it holds memory.
#pragma once

#include "cli/timeseries/import/heading.h"
#include "cli/timeseries/import/layout.h"

typedef struct {
  // From the survey of its cells.
  size_t count;
  double minimum, maximum, limit_bytes;
  unsigned marks;
  bool has_byte_unit, has_binary_unit, has_milli_unit, has_percent_unit, has_unknown_unit;
  bool has_partial_pages, has_limit, has_varying_limit;
  // From its column and its label.
  Heading heading;
  // From candidates_choose.
  bool is_chosen, is_secondary, is_percent;
  double unit_bytes; // Of cells that name none, or 0.
  TimeSeries *series;
} Candidate;

// What all the candidates of a table share.
typedef struct {
  const Layout *layout;
  unsigned marks;
  bool comma; // The decimal mark.
} NumberFormat;

void candidate_survey_cell(Candidate *candidate, const char *cell);

// Decides which of `candidates` (Candidate *) hold memory, and in which unit.
void candidates_choose(GPtrArray *candidates, const Layout *layout);

// Sets `bytes`, which is NAN for a gap. Fails if the cell is no size or is ambiguous.
[[nodiscard]] bool candidate_read_cell(const Candidate *candidate, const NumberFormat *format,
                                       const Row *row, int column, double *bytes, GError **error);
