#include "cli/timeseries/import/clock.h"

#include "cli/support/duration.h"
#include "cli/support/error.h"

#include <math.h>
#include <time.h>

// More backward steps than this mean that the rows are in no order.
enum { MAX_CLOCK_STEPS = 20, MIN_OVERLAP_POINTS = 4 };

// Clocks change in the early hours of a Sunday, in spring and autumn.
static bool is_changeover_night(double time_s) {
  struct tm date;
  return gmtime_r(&(time_t){(time_t)time_s}, &date) && date.tm_wday == 0 &&
         (date.tm_mon == 2 || date.tm_mon == 3 || (date.tm_mon >= 8 && date.tm_mon <= 10));
}

double local_clock_correct(LocalClock *clock, double time_s, double direction,
                           SeriesSet *series_set) {
  double step_s = clock->has_previous ? direction * (time_s - clock->previous_s) : 0;
  if (clock->step_s > 0 && fmod(time_s, DAY_S) < 4 * HOUR_S) {
    bool is_repeat = step_s <= 0 && step_s + HOUR_S > 0 &&
                     step_s + HOUR_S <= 3 * clock->step_s + 1 &&
                     (step_s < 0 || is_changeover_night(time_s));
    bool is_skip = clock->step_s < HOUR_S / 2.0 && fabs(step_s - HOUR_S - clock->step_s) < 2 &&
                   fmod(fmax(time_s, clock->previous_s), HOUR_S) < clock->step_s &&
                   is_changeover_night(time_s);
    if (is_repeat || is_skip) {
      clock->shift_s += (is_repeat ? direction : -direction) * HOUR_S;
      step_s = clock->step_s;
      series_set_add_note(series_set,
                          "The clock went %s by an hour for daylight saving time; later times are "
                          "corrected.",
                          is_repeat ? "back" : "forward");
    }
  }
  if (step_s > 0) clock->step_s = step_s;
  clock->has_previous = true;
  clock->previous_s = time_s;
  return time_s + clock->shift_s;
}

static bool fail_blended(const TimeSeries *series, const char *evidence, GError **error) {
  return fail(error,
              "'%.60s' seems to hold several series, since %s; add a column that names them, or "
              "split the file",
              series->name, evidence);
}

// One series differs less within a timestamp than from one timestamp to the next.
static bool has_interleaved_series(const Point *points, size_t count) {
  double within_bytes = 0, between_bytes = 0, total_bytes = 0;
  size_t repeat_count = 0;
  for (size_t i = 1, first = 0; i < count; i++) {
    total_bytes += points[i].bytes;
    if (points[i].time_s == points[first].time_s) {
      repeat_count++;
      within_bytes += fabs(points[i].bytes - points[i - 1].bytes);
    } else {
      between_bytes += fabs(points[i].bytes - points[first].bytes);
      first = i;
    }
  }
  if (3 * repeat_count <= count || repeat_count + 2 >= count) return false;
  within_bytes /= (double)repeat_count;
  return within_bytes > 2 * between_bytes / (double)(count - 1 - repeat_count) &&
         within_bytes > 0.01 * total_bytes / (double)count;
}

// The number of points from `index` on that fall within the times before it, without repeating a
// point there, as overlapping exports do.
static size_t count_conflicts(const Point *points, size_t count, size_t first, size_t index) {
  size_t conflict_count = 0, earlier = first;
  for (size_t i = index; i < count && points[i].time_s <= points[index - 1].time_s; i++) {
    if (i > index && points[i].time_s < points[i - 1].time_s) break;
    while (points[earlier].time_s < points[i].time_s) earlier++;
    conflict_count +=
        points[i].time_s >= points[first].time_s &&
        (points[earlier].time_s != points[i].time_s || points[earlier].bytes != points[i].bytes);
  }
  return conflict_count;
}

// The longest step before `index` that is no gap, as far as two steps show.
static double get_step_s(const Point *points, size_t index) {
  return fmin(points[index - 1].time_s - points[index - 2].time_s,
              points[index - 2].time_s - points[index - 3].time_s);
}

bool clock_check_series(TimeSeries *series, SeriesSet *series_set, GError **error) {
  Point *points = series_get_points(series);
  size_t count = series->points->len, backward_count = 0;
  if (has_interleaved_series(points, count))
    return fail_blended(series, "it has different sizes for the same times", error);
  for (size_t i = 1; i < count; i++) backward_count += points[i].time_s < points[i - 1].time_s;
  if (backward_count > MIN(MAX_CLOCK_STEPS, count / 10)) return true;
  for (size_t i = 1, first = 0; i < count; i++) {
    double back_s = points[i - 1].time_s - points[i].time_s;
    if (back_s <= 0) continue;
    if (i < first + 3 || count_conflicts(points, count, first, i) < MIN_OVERLAP_POINTS) {
      first = i;
      continue;
    }
    // Another series starts where the first one did. A clock that was set back does not.
    if (back_s > 0.9 * (points[i - 1].time_s - points[first].time_s))
      return fail_blended(series, "its clock starts again from the beginning", error);
    double shift_s = back_s + get_step_s(points, i);
    for (size_t later = i; later < count; later++) points[later].time_s += shift_s;
    series_set_add_note(series_set, "The clock was set back by %s; later times are corrected.",
                        duration_format(shift_s).text);
  }
  return true;
}
