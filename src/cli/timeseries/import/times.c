#include "cli/timeseries/import/times.h"

#include "cli/timeseries/import/heading.h"
#include "cli/timeseries/import/quantity.h"

#include <math.h>
#include <string.h>

// A spreadsheet counts days from 30 December 1899. These are 1970, 2000 and 2100.
enum { SERIAL_OF_1970 = 25569, FIRST_SERIAL = 36526, LAST_SERIAL = 73051 };
// Smaller numbers of seconds are before 1973, so they count from the start instead.
static constexpr double FIRST_EPOCH_S = 1e8;
static constexpr double LEAP_DAY_S = YEARLESS_ORIGIN_S + 59 * DAY_S;

void time_parser_init(TimeParser *parser, const Layout *layout) {
  *parser = (TimeParser){.layout = layout,
                         .minimum = INFINITY,
                         .maximum = -INFINITY,
                         .previous = NAN,
                         .previous_s = NAN};
  for (DateOrder order = 0; order < DATE_ORDER_COUNT; order++)
    parser->orders[order].previous_s = NAN;
}

void time_parser_clear(TimeParser *parser) {
  for (DateOrder order = 0; order < DATE_ORDER_COUNT; order++)
    g_clear_error(&parser->orders[order].error);
  g_clear_error(&parser->ambiguity);
}

// In any script.
static bool has_digit(const char *cell) {
  g_autofree char *valid = g_utf8_make_valid(cell, -1);
  const char *next = valid;
  while (*next && !g_unichar_isdigit(g_utf8_get_char(next))) next = g_utf8_next_char(next);
  return *next;
}

// Totals, comments and repeated headings have words for a time; a last line may be cut short.
static bool is_skippable_row(const Layout *layout, const Row *row) {
  return !has_digit(row_get_cell(row, layout->time_column)) || *row_get_cell(row, 0) == '#' ||
         row->cell_count == 1 || row->is_last ||
         g_str_has_prefix(row_get_cell(row, 0), "Linux"); // sysstat's banner.
}

static bool parse_date(const Layout *layout, const Row *row, DateOrder order,
                       Timestamp *timestamp) {
  Timestamp clock = {};
  if (!date_parse(row_get_cell(row, layout->time_column), order, timestamp) ||
      (layout->clock_column != NO_COLUMN &&
       !date_parse(row_get_cell(row, layout->clock_column), order, &clock)))
    return false;
  timestamp->seconds += clock.seconds;
  return true;
}

static void record_value(TimeParser *parser, double value) {
  parser->step_balance += (value > parser->previous) - (value < parser->previous);
  parser->minimum = fmin(parser->minimum, value);
  parser->maximum = fmax(parser->maximum, value);
  parser->previous = value;
  parser->count++;
}

static void reject_order(TimeParser *parser, DateOrder order, const Row *row, const char *message) {
  OrderSurvey *survey = &parser->orders[order];
  if (survey->error) return;
  survey->error_line = row->line;
  layout_fail(parser->layout, row, parser->layout->time_column, &survey->error, "%s", message);
}

static bool survey_date(TimeParser *parser, const Row *row) {
  const Layout *layout = parser->layout;
  Timestamp timestamps[DATE_ORDER_COUNT];
  bool is_valid[DATE_ORDER_COUNT], is_any_valid = false;
  for (DateOrder order = 0; order < DATE_ORDER_COUNT; order++) {
    bool is_same = order > 0 && is_valid[0] && !timestamps[0].used_order;
    if (is_same) timestamps[order] = timestamps[0];
    is_valid[order] = is_same || parse_date(layout, row, order, &timestamps[order]);
    is_any_valid |= is_valid[order];
  }
  if (!is_any_valid && is_skippable_row(layout, row)) return false;
  bool is_recorded = false;
  for (DateOrder order = 0; order < DATE_ORDER_COUNT; order++) {
    OrderSurvey *survey = &parser->orders[order];
    if (!is_valid[order])
      reject_order(parser, order, row,
                   layout->options->date_order
                       ? "is not a date in the order of --date-order"
                       : "is not a date; write it like 2024-10-27 14:30:00");
    if (survey->error) continue;
    double seconds = timestamps[order].seconds;
    survey->max_step_s = fmax(survey->max_step_s, fabs(seconds - survey->previous_s));
    survey->previous_s = seconds;
    parser->last = timestamps[order];
    parser->has_leap_day |= seconds >= LEAP_DAY_S && seconds < LEAP_DAY_S + DAY_S;
    if (!is_recorded) record_value(parser, seconds);
    is_recorded = true;
  }
  if (!parser->ambiguity && is_valid[DAY_FIRST] && is_valid[MONTH_FIRST] &&
      timestamps[DAY_FIRST].seconds != timestamps[MONTH_FIRST].seconds)
    layout_fail(layout, row, layout->time_column, &parser->ambiguity,
                "may have the day or the month first; give --date-order dmy, mdy or ymd");
  return is_any_valid;
}

static bool parse_number(const TimeParser *parser, const Row *row, Quantity *quantity) {
  if (!quantity_parse(row_get_cell(row, parser->layout->time_column), parser->comma, quantity))
    return false;
  double unit_s = *quantity->unit ? unit_get_seconds(quantity->unit) : 1;
  quantity->value *= unit_s;
  return unit_s > 0;
}

bool time_parser_survey(TimeParser *parser, const Row *row) {
  if (parser->layout->has_dates) return survey_date(parser, row);
  Quantity quantity;
  if (!parse_number(parser, row, &quantity)) {
    if (!is_skippable_row(parser->layout, row))
      reject_order(parser, 0, row, "is not a time; choose another column with --time-column");
    return false;
  }
  parser->marks |= quantity.mark;
  parser->has_own_units |= *quantity.unit != '\0';
  record_value(parser, quantity.value);
  return true;
}

static bool propagate_error(const GError *cause, GError **error) {
  if (cause) g_propagate_error(error, g_error_copy(cause));
  return !cause;
}

static bool choose_order(TimeParser *parser, GError **error) {
  const OrderSurvey *orders = parser->orders;
  const char *given = parser->layout->options->date_order;
  if (given) {
    char first = g_ascii_tolower(*given);
    parser->order = first == 'd' ? DAY_FIRST : first == 'm' ? MONTH_FIRST : YEAR_FIRST;
    return propagate_error(orders[parser->order].error, error);
  }
  // The valid order, or else the one that fails last.
  for (DateOrder order = MONTH_FIRST; order < DATE_ORDER_COUNT; order++)
    if (orders[parser->order].error &&
        (!orders[order].error || orders[order].error_line > orders[parser->order].error_line))
      parser->order = order;
  // If the day is read as the year, each midnight is a step of a year.
  if (!orders[YEAR_FIRST].error && orders[parser->order].max_step_s > 300.0 * DAY_S &&
      orders[YEAR_FIRST].max_step_s < 100.0 * DAY_S)
    parser->order = YEAR_FIRST;
  if (parser->order == DAY_FIRST && !orders[DAY_FIRST].error && !orders[MONTH_FIRST].error)
    return propagate_error(parser->ambiguity, error);
  return propagate_error(orders[parser->order].error, error);
}

// Seconds in one of the column's numbers. Sets `offset_s` for a spreadsheet's serial numbers.
static double find_unit_s(TimeParser *parser) {
  const Layout *layout = parser->layout;
  double minimum = parser->minimum, maximum = parser->maximum;
  Heading heading = heading_read(layout->headings->pdata[layout->time_column]);
  if (layout->options->time_unit) return unit_get_seconds(layout->options->time_unit);
  if (heading.seconds > 0) return heading.seconds;
  bool may_be_days = minimum >= FIRST_SERIAL && maximum < LAST_SERIAL && !heading.elapsed;
  if (may_be_days && (heading.date || (maximum - minimum) / (parser->count - 1) < 0.3)) {
    parser->offset_s = -(double)SERIAL_OF_1970 * DAY_S;
    return DAY_S;
  }
  double unit_s = 1;
  for (int i = 0; i < 3 && minimum * unit_s >= 1000 * FIRST_EPOCH_S; i++) unit_s /= 1000;
  return unit_s;
}

bool time_parser_decide(TimeParser *parser, bool comma, GError **error) {
  if (parser->layout->has_dates) {
    parser->is_wall_clock = parser->last.has_year;
    parser->is_local = parser->last.has_date && !parser->last.has_zone;
    return choose_order(parser, error);
  }
  parser->comma = comma;
  parser->unit_s = parser->has_own_units ? 1 : find_unit_s(parser);
  parser->is_wall_clock = parser->maximum * parser->unit_s + parser->offset_s >= FIRST_EPOCH_S;
  parser->is_local = parser->offset_s != 0;
  return propagate_error(parser->orders[0].error, error);
}

// Supplies a missing day or year: the one that puts the time nearest to the previous row's.
static double complete_timestamp(const TimeParser *parser, Timestamp timestamp) {
  double seconds = timestamp.seconds, period_s = DAY_S;
  if (timestamp.has_date) {
    period_s = (parser->has_leap_day ? 366.0 : 365.0) * DAY_S;
    if (!parser->has_leap_day && seconds >= LEAP_DAY_S) seconds -= DAY_S;
  }
  if (isnan(parser->previous_s)) return seconds;
  // A pause of over 12 hours is likelier than a long step against the direction of the rows.
  double bias = timestamp.has_date ? 0 : parser->step_balance < 0 ? -0.4 : 0.4;
  return seconds + period_s * round((parser->previous_s - seconds) / period_s + bias);
}

double time_parser_read(TimeParser *parser, const Row *row) {
  if (parser->layout->has_dates) {
    Timestamp timestamp;
    if (!parse_date(parser->layout, row, parser->order, &timestamp)) return NAN;
    return parser->previous_s =
               timestamp.has_year ? timestamp.seconds : complete_timestamp(parser, timestamp);
  }
  Quantity quantity;
  if (!parse_number(parser, row, &quantity)) return NAN;
  double time_s = quantity.value * parser->unit_s + parser->offset_s;
  // Days have too few digits for less than a second.
  return parser->offset_s != 0 ? round(time_s) : time_s;
}
