// Memory over time, whatever it was read from.
//
// After series_set_finish, every series has points, all of them finite and positive, and they are
// in order of time within each run.
#pragma once

#include <glib.h>

enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400, WEEK_S = 7 * DAY_S };

typedef struct {
  double time_s;
  double bytes;
} Point;

// A size that was reached between two points of a series.
typedef struct {
  double time_s; // Of the point at or after it.
  double bytes;
  int pid; // The process that reached it, or 0.
} Peak;

// A series of percentages is analysed as a process in 1 GiB, so this is 1%.
constexpr double PERCENT_BYTES = (1 << 30) / 100.0;

// The lifetime of one process: a range of its series' points. Runs of workers overlap in time.
typedef struct {
  size_t first;
  size_t count;
  double start_s; // When it started, which may be before its first point.
  bool ended;     // It was replaced before the series ended.
  int pid;        // 0 if unknown.
} Run;

typedef struct {
  const char *region; // Interned.
  double bytes;
} RegionGrowth;

typedef struct {
  char *name;
  GArray *points;      // Point
  GArray *runs;        // Run, by first point. Empty if restarts must be found from the shape.
  GArray *growth;      // RegionGrowth: where it grew, if the source says, added over all runs.
  GArray *late_growth; // The same for the later half of each run.
  bool secondary;      // Shown, but does not decide the verdict on the file.
  bool minor;          // Decides it only if it is long enough to be classified.
  double limit_bytes;  // The limit that the source names, or 0.
  double base_bytes;   // What its instances need together besides their own memory.
  GArray *peaks;       // Peak
  int pid;             // If it is of one process and has no runs, else 0.
  bool is_service;     // The sum of the file's other series.
  bool has_ended;      // Its pod or process was gone before the file ends.
  bool is_percent;
  bool is_available; // The source gave free memory. The points are `mirror_bytes` minus that.
  double mirror_bytes;
  // Downsampling by series_set_add_sample.
  size_t omitted_count; // Samples that are not among the points.
  size_t stride, stride_index;
} TimeSeries;

typedef struct {
  const char *format; // "table", "mprof", ...
  bool wall_clock;    // Times are seconds since 1970, not since the start.
  GPtrArray *items;   // TimeSeries
  GHashTable *by_name;
  GPtrArray *notes;   // Sentences about corrections to the input.
  size_t point_count; // Held by series_set_add_sample.
} SeriesSet;

TimeSeries *series_new(const char *name);
void series_free(TimeSeries *series);
void series_add_point(TimeSeries *series, double time_s, double bytes);

// Multiplies every size by `factor`.
void series_scale(TimeSeries *series, double factor);

// Turns a series of available memory into one that rises as it falls.
void series_mirror(TimeSeries *series);

// Converts the size at a point to what the source measured.
static inline double series_get_source_bytes(const TimeSeries *series, double bytes) {
  return !series->is_available          ? bytes
         : bytes > series->mirror_bytes ? 0
                                        : series->mirror_bytes - bytes;
}

static inline Point *series_get_points(const TimeSeries *series) {
  return (Point *)(void *)series->points->data;
}

SeriesSet *series_set_new(const char *format);
void series_set_free(SeriesSet *series_set);

// The series of this name, added if it is new.
TimeSeries *series_set_get_or_add(SeriesSet *series_set, const char *name);

// Gives `series` a new name, with a number appended if another series has it.
void series_set_rename(SeriesSet *series_set, TimeSeries *series, const char *name);

// Adds a point, unless `bytes` is a gap. To bound memory, the longest series are downsampled evenly
// once the set has a million points; the highest omitted samples become peaks.
void series_set_add_sample(SeriesSet *series_set, TimeSeries *series, double time_s, double bytes);

// Ignores a note that the set already has.
void series_set_add_note(SeriesSet *series_set, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Drops empty series; in those without runs, drops unusable points and sorts the rest.
// Fails if no series is left.
bool series_set_finish(SeriesSet *series_set, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(TimeSeries, series_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesSet, series_set_free)
