// Dates and times of day in their common spellings.
//
// A time without a zone is read as UTC: only differences matter, and they must not depend on
// where tine runs.
#pragma once

typedef enum { DAY_FIRST, MONTH_FIRST, YEAR_FIRST, DATE_ORDER_COUNT } DateOrder;

// A date without a year is placed in 2000, which has every day that a year can have.
constexpr double YEARLESS_ORIGIN_S = 946684800;

typedef struct {
  double seconds; // Since 1970, or since midnight if there is no date.
  bool has_date;
  bool has_year;
  bool has_time;
  bool has_zone;
  bool used_order; // It is spelled like 03/04/2024 or 24-04-03.
} Timestamp;

// Reads a timestamp from the start of `text`, and returns its end or NULL.
const char *date_scan(const char *text, DateOrder order, Timestamp *timestamp);
const char *date_scan_any_order(const char *text, Timestamp *timestamp);

// The same for a whole cell.
bool date_parse(const char *cell, DateOrder order, Timestamp *timestamp);

// The first timestamp with a date and a time that starts before `limit`, or NULL. Sets `end`.
const char *date_find(const char *text, const char *limit, Timestamp *timestamp, const char **end);
