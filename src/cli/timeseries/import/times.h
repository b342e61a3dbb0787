// The time of each row of a table: dates, times of day, or numbers in some unit.
//
// All rows are surveyed first, since one row may settle the order of day and month for all.
#pragma once

#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/layout.h"

typedef struct {
  GError *error; // For the first row that is no date in this order.
  size_t error_line;
  double previous_s, max_step_s;
} OrderSurvey;

typedef struct {
  const Layout *layout;
  // The survey.
  OrderSurvey orders[DATE_ORDER_COUNT];
  GError *ambiguity; // For the first row whose day and month could be swapped.
  Timestamp last;
  bool has_leap_day, has_own_units;
  double minimum, maximum, previous, count;
  ptrdiff_t step_balance; // Forward steps minus backward steps.
  unsigned marks;         // Of numbers.
  // The decisions.
  DateOrder order;
  bool comma;
  double unit_s, offset_s;
  bool is_wall_clock;
  bool is_local; // Dates without a zone, whose clock may follow daylight saving time.
  double previous_s;
} TimeParser;

void time_parser_init(TimeParser *parser, const Layout *layout);
void time_parser_clear(TimeParser *parser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TimeParser, time_parser_clear)

// Returns false for a row that holds no data, such as a total or a comment.
bool time_parser_survey(TimeParser *parser, const Row *row);

// Fails if a row has no time, or if the dates are ambiguous.
[[nodiscard]] bool time_parser_decide(TimeParser *parser, bool comma, GError **error);

// The row's time in seconds, or NAN. Rows must come in file order.
double time_parser_read(TimeParser *parser, const Row *row);
