#include "cli/timeseries/import/candidate.h"

#include "cli/timeseries/import/quantity.h"

#include <math.h>
#include <string.h>

// Numbers without a unit are bytes from here up: as KiB, they would be 16 GiB.
static constexpr double MIN_UNITLESS_BYTES = 1 << 24;

// Only the candidates of the highest rank in a table are read.
typedef enum { RANK_NEVER, RANK_UNLIKELY, RANK_POSSIBLE, RANK_PERCENT, RANK_MEMORY } Rank;

void candidate_survey_cell(Candidate *candidate, const char *cell) {
  Quantity quantity;
  if (!quantity_parse(cell, false, &quantity)) return;
  if (candidate->count++ == 0) candidate->limit_bytes = quantity.limit_bytes;
  candidate->has_limit |= quantity.has_limit;
  candidate->has_varying_limit |= quantity.limit_bytes != candidate->limit_bytes;
  if (quantity.limit_bytes > 0) candidate->limit_bytes = quantity.limit_bytes;
  if (quantity.value == 0) return;
  candidate->marks |= quantity.mark;
  candidate->minimum =
      candidate->minimum == 0 ? quantity.value : fmin(candidate->minimum, quantity.value);
  candidate->maximum = fmax(candidate->maximum, quantity.value);
  candidate->has_partial_pages = candidate->has_partial_pages || fmod(quantity.value, 4096) != 0;
  if (!*quantity.unit) return;
  if (g_str_equal(quantity.unit, "%"))
    candidate->has_percent_unit = true;
  else if (g_str_equal(quantity.unit, "m")) // Mebibytes to top, and millicores to kubectl.
    candidate->has_milli_unit = true;
  else if (unit_get_bytes(quantity.unit, false) > 0)
    candidate->has_byte_unit = true;
  else
    candidate->has_unknown_unit = true;
  candidate->has_binary_unit |= quantity.unit[1] == 'i';
}

static Rank rank_candidate(const Candidate *candidate) {
  const Heading *heading = &candidate->heading;
  if (heading->other_resource) return RANK_NEVER;
  // `docker stats` writes memory as "used / limit", and I/O as "in / out" in decimal units.
  if (candidate->has_limit && !heading->names_memory && !candidate->has_binary_unit)
    return candidate->has_varying_limit || candidate->limit_bytes == 0 ? RANK_NEVER : RANK_POSSIBLE;
  if (candidate->is_percent)
    return heading->names_memory ? RANK_PERCENT : heading->other ? RANK_NEVER : RANK_UNLIKELY;
  if (heading->other) {
    if (heading->memory && !candidate->has_byte_unit) return RANK_NEVER;
    // "read-replica" may be the name of a series.
    return candidate->has_byte_unit || candidate->maximum >= MIN_UNITLESS_BYTES ? RANK_POSSIBLE
                                                                                : RANK_NEVER;
  }
  if (candidate->has_byte_unit || heading->memory || candidate->maximum >= MIN_UNITLESS_BYTES)
    return RANK_MEMORY;
  return candidate->has_unknown_unit ? RANK_UNLIKELY : RANK_POSSIBLE;
}

static double get_unit_bytes(const Candidate *candidate, const Layout *layout,
                             bool has_usage_in_bytes) {
  if (candidate->is_percent) return PERCENT_BYTES;
  if (layout->options->unit) return unit_get_bytes(layout->options->unit, false);
  if (candidate->heading.bytes > 0) return candidate->heading.bytes;
  if (layout->default_unit_bytes > 0) return layout->default_unit_bytes;
  if (candidate->has_byte_unit || candidate->has_milli_unit) return 0;
  if (!candidate->has_partial_pages && candidate->count > 3) return 1;
  if (has_usage_in_bytes && candidate->heading.part) return 1;
  // Columns of one export share a unit, and some of them may be small.
  return candidate->maximum >= (has_usage_in_bytes ? 1e6 : MIN_UNITLESS_BYTES);
}

static bool is_capacity(const Candidate *candidate) {
  return candidate->heading.total && candidate->minimum == candidate->maximum;
}

void candidates_choose(GPtrArray *candidates, const Layout *layout) {
  Rank best = RANK_UNLIKELY;
  bool has_resident = false, has_usage = false, has_usage_in_bytes = false, has_name = false;
  bool has_available = false;
  for (size_t i = 0; i < candidates->len; i++) {
    Candidate *candidate = candidates->pdata[i];
    Heading *heading = &candidate->heading;
    candidate->is_percent =
        candidate->has_percent_unit || (heading->percent && !candidate->has_byte_unit &&
                                        heading->bytes == 0 && candidate->maximum < 1000);
    if (candidate->has_limit) heading->not_usage = false; // "MEM USAGE / LIMIT"
    Rank rank = rank_candidate(candidate);
    best = MAX(best, rank);
    if (rank != RANK_MEMORY) continue;
    has_name |= heading->names_memory && !heading->part;
    has_available |= heading->available && !heading->excludes_cache;
    has_resident |= heading->resident;
    has_usage |= !heading->not_usage && !heading->part && !is_capacity(candidate);
    has_usage_in_bytes |=
        candidate->maximum >= MIN_UNITLESS_BYTES && heading->bytes <= 1 && !heading->not_usage;
  }
  for (size_t i = 0; i < candidates->len; i++) {
    Candidate *candidate = candidates->pdata[i];
    const Heading *heading = &candidate->heading;
    Rank rank = rank_candidate(candidate);
    // Where no heading names memory, headings are the names of series, whatever their words.
    bool is_named_series = rank == RANK_POSSIBLE && heading->other && !has_name &&
                           !heading->memory && !candidate->has_limit;
    candidate->is_chosen = rank == best || is_named_series || layout->options->column;
    candidate->is_secondary = (heading->not_usage && (has_usage || !heading->available)) ||
                              is_capacity(candidate) ||
                              (has_available && heading->excludes_cache) ||
                              (has_resident && heading->part && !heading->resident) ||
                              (has_name && !heading->names_memory && heading->bytes > 0);
    candidate->unit_bytes = get_unit_bytes(candidate, layout, has_usage_in_bytes);
  }
}

static bool is_mark_ambiguous(const Candidate *candidate, const NumberFormat *format,
                              const Quantity *quantity) {
  if (!quantity->mark || format->layout->options->decimal ||
      format->marks & (MARK_POINT | MARK_COMMA))
    return false;
  char separator = format->layout->separator;
  double unit = candidate->unit_bytes;
  if (candidate->marks & MARK_COMMA_OR_GROUP && (separator != ',' || unit >= 1e9)) return true;
  // Where semicolons separate, a point often groups; a process of 1.234 MiB is the rarer reading.
  return candidate->marks & MARK_POINT_OR_GROUP && separator == ';' && unit > 0 &&
         (unit < 1e6 || (unit < 1e9 && candidate->maximum < 1000 && quantity->value < 10));
}

bool candidate_read_cell(const Candidate *candidate, const NumberFormat *format, const Row *row,
                         int column, double *bytes, GError **error) {
  const Layout *layout = format->layout;
  const char *cell = row_get_cell(row, column);
  Quantity quantity;
  *bytes = NAN;
  if (cell_is_missing(cell)) return true;
  if (!quantity_parse(cell, format->comma, &quantity))
    return g_str_equal(cell, layout->headings->pdata[column]) ||
           layout_fail(layout, row, column, error, "is not a number; correct or empty it");
  if (is_mark_ambiguous(candidate, format, &quantity))
    return layout_fail(layout, row, column, error,
                       "may have decimals or thousands; give --decimal point or comma");
  // Grafana would have given a larger unit to a number of 1000 or more.
  bool has_decimal_units = layout->separator && candidate->heading.bytes == 0 &&
                           candidate->maximum < 1000 && layout->default_unit_bytes == 0;
  double unit = *quantity.unit && !candidate->is_percent
                    ? unit_get_bytes(quantity.unit, has_decimal_units)
                    : candidate->unit_bytes;
  if (unit == 0 && layout->options->unit) unit = candidate->unit_bytes;
  if (unit == 0 && quantity.value != 0)
    return layout_fail(layout, row, column, error,
                       "has %s unit; give --unit B, KiB, MiB or GiB, or choose another --column",
                       *quantity.unit ? "an unknown" : "no");
  *bytes = quantity.value * unit;
  return true;
}
