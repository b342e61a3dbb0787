#include "cli/timeseries/import/date.h"

#include <glib.h>
#include <string.h>
#include <time.h>

enum { NO_YEAR = 100 }; // The tm_year of YEARLESS_ORIGIN_S.

// strptime's names are English here, because the command leaves LC_TIME alone.
static const char *const formats[] = {"%Y-%m-%d",  "%Y/%m/%d",  "%Y.%m.%d", "%d.%m.%Y", "%d %b %Y",
                                      "%d %b, %Y", "%d-%b-%Y",  "%d-%b-%y", "%d/%b/%Y", "%b %d, %Y",
                                      "%b %d %Y",  "%d %b %y ", "%Y%m%dT",  "%b %d",    "%d %b",
                                      "%d-%b",     nullptr};
static const char *const ordered_formats[DATE_ORDER_COUNT][9] = {
    [DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y", "%d.%m.%y", "%d.%m.", "%d/%m",
                   "%d-%m"},
    [MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y", "%m/%d", "%m-%d"},
    [YEAR_FIRST] = {"%y-%m-%d", "%y/%m/%d", "%y.%m.%d"},
};

typedef struct {
  struct tm date;
  bool has_year, used_order;
  double seconds;
} Day;

static bool is_before_clock(const char *text) {
  text += strspn(text, "T ,_@");
  return g_ascii_isdigit(text[0]) &&
         (text[1] == ':' || (g_ascii_isdigit(text[1]) && text[2] == ':'));
}

// strptime is slow to find that a word is none of its names. `names` has three letters of each.
static bool starts_with_name(const char *text, const char *names) {
  for (; *names; names += 3)
    if (g_ascii_tolower(*text) == *names && g_ascii_strncasecmp(text, names, 3) == 0) return true;
  return false;
}

static const char *try_formats(const char *text, const char *const *list, Day *day) {
  bool may_name_month = starts_with_name(text + strspn(text, "0123456789 \t-/"),
                                         "janfebmaraprmayjunjulaugsepoctnovdec");
  if (!may_name_month && g_ascii_isalpha(*text)) return nullptr;
  struct tm *date = &day->date;
  for (; *list; list++) {
    bool names_month = strchr(*list, 'b');
    if (names_month && !may_name_month) continue;
    *date = (struct tm){.tm_year = NO_YEAR};
    const char *end = strptime(text, *list, date);
    if (!end || date->tm_year < 69 || (g_ascii_isdigit(*end) && !strchr("T ", end[-1]))) continue;
    day->has_year = strpbrk(*list, "Yy");
    // "3/4" alone is no date, and in "30 Dec 00:00" the hour is no year.
    if (!day->has_year && !names_month && !is_before_clock(end)) continue;
    if (end[-1] == ' ' ? !is_before_clock(end) : g_str_has_suffix(*list, " ")) continue;
    if (g_date_valid_dmy(date->tm_mday, date->tm_mon + 1, date->tm_year + 1900)) return end;
  }
  return nullptr;
}

static const char *parse_day(const char *text, DateOrder order, Day *day) {
  const char *after_weekday =
      starts_with_name(text, "montuewedthufrisatsun") ? strptime(text, "%a", &day->date) : nullptr;
  if (after_weekday) text = after_weekday + strspn(after_weekday, ", ");
  const char *end = try_formats(text, formats, day);
  day->used_order = !end;
  if (!end) end = try_formats(text, ordered_formats[order], day);
  if (end) day->seconds = (double)timegm(&day->date);
  return end;
}

// Consecutive rows mostly have the same day, and strptime is slow, so the last one is cached.
static const char *scan_day(const char *text, DateOrder order, Day *day) {
  static thread_local struct {
    char text[40]; // With the character after the day.
    size_t length;
    Day day;
  } caches[DATE_ORDER_COUNT];
  auto cache = &caches[order];
  if (cache->length > 0 && strncmp(text, cache->text, cache->length + 1) == 0 &&
      (cache->day.has_year || is_before_clock(text + cache->length))) {
    *day = cache->day;
    return text + cache->length;
  }
  const char *end = parse_day(text, order, day);
  if (end && (size_t)(end - text) < sizeof cache->text) {
    cache->length = end - text;
    cache->day = *day;
    memcpy(cache->text, text, cache->length + 1);
  }
  return end;
}

static const char *scan_clock(const char *text, bool compact, double *seconds) {
  struct tm clock = {};
  const char *end = strptime(text, "%H:%M:%S", &clock);
  if (!end) end = strptime(text, compact ? "%H%M%S" : "%H:%M", &clock);
  if (!end) return nullptr;
  *seconds = clock.tm_min * 60 + clock.tm_sec;
  if ((*end == '.' || *end == ',') && g_ascii_isdigit(end[1])) {
    double digit_weight = 1;
    while (g_ascii_isdigit(*++end)) *seconds += (*end - '0') * (digit_weight /= 10);
  }
  const char *half = end + strspn(end, " \u202f");
  if (g_ascii_strncasecmp(half, "am", 2) == 0 || g_ascii_strncasecmp(half, "pm", 2) == 0) {
    clock.tm_hour = clock.tm_hour % 12 + (g_ascii_tolower(*half) == 'p' ? 12 : 0);
    end = half + 2;
  }
  *seconds += clock.tm_hour * 3600;
  return end;
}

static const char *scan_zone(const char *text, Timestamp *timestamp) {
  for (int part = 0; part < 3; part++) {
    const char *next = text + strspn(text, " ");
    struct tm zone = {};
    const char *end = *next && strchr("+-Z", *next) ? strptime(next, "%z", &zone) : nullptr;
    size_t capitals = strspn(next, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (end) {
      timestamp->seconds -= (double)zone.tm_gmtoff;
      timestamp->has_zone = true;
    } else if (capitals >= 3 && capitals <= 5 && !g_ascii_isalpha(next[capitals]) &&
               (next[capitals - 1] == 'T' || g_str_has_prefix(next, "UTC") ||
                g_str_has_prefix(next, "MSK") || !next[capitals])) {
      end = next + capitals; // Names such as IST stand for several zones, so none is looked up.
    } else {
      break;
    }
    text = end;
  }
  return text;
}

const char *date_scan(const char *text, DateOrder order, Timestamp *timestamp) {
  Day day;
  const char *end = scan_day(text, order, &day);
  *timestamp = (Timestamp){
      .has_date = end, .has_year = end && day.has_year, .used_order = end && day.used_order};
  const char *clock = end ? end + strspn(end, "Tt ,:_@") : text;
  const char *clock_end = scan_clock(clock, end && end[-1] == 'T', &timestamp->seconds);
  timestamp->has_time = clock_end != nullptr;
  if (clock_end) end = scan_zone(clock_end, timestamp);
  if (!timestamp->has_date) return end;

  // date(1) puts the year last, on a line that starts with the weekday.
  struct tm year = {};
  const char *year_end = !day.has_year && *end == ' ' ? strptime(end, "%Y", &year) : nullptr;
  if (year_end && year.tm_year >= 70 && year.tm_year < 200 && !g_ascii_isalnum(*year_end) &&
      (!*year_end || strptime(text, "%a", &(struct tm){}))) {
    day.date.tm_year = year.tm_year;
    day.seconds = (double)timegm(&day.date);
    timestamp->has_year = true;
    end = year_end;
  }
  timestamp->seconds += day.seconds;
  return end;
}

const char *date_scan_any_order(const char *text, Timestamp *timestamp) {
  const char *end = nullptr;
  for (DateOrder order = 0; order < DATE_ORDER_COUNT && !end; order++)
    end = date_scan(text, order, timestamp);
  return end;
}

// Log drains and log levels put things before the time.
const char *date_find(const char *text, const char *limit, Timestamp *timestamp, const char **end) {
  enum { SEARCHED_BYTES = 200 };
  for (const char *at = text; *at && at < limit && at - text < SEARCHED_BYTES; at++) {
    if (!g_ascii_isalnum(*at) || (at > text && g_ascii_isdigit(at[-1]))) continue;
    *end = date_scan_any_order(at, timestamp);
    if (*end && timestamp->has_date && timestamp->has_time) return at;
  }
  return nullptr;
}

bool date_parse(const char *cell, DateOrder order, Timestamp *timestamp) {
  const char *end = date_scan(cell, order, timestamp);
  return end && *end == '\0';
}
