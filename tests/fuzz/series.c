// A file of memory over time, as far as its series. verdicts.c takes it from there.
#include <math.h>

#include "cli/timeseries/import/access_log.h"
#include "cli/timeseries/import/import.h"
#include "fuzz.h"

static void try_options(int descriptor, const ImportOptions *options) {
  lseek(descriptor, 0, SEEK_SET);
  g_autoptr(GError) error = nullptr;
  g_autoptr(SeriesSet) series_set = import_series(descriptor, options, &error);
  require_result_or_error(series_set, error);
  if (!series_set) return;
  for (guint i = 0; i < series_set->items->len; i++) {
    const TimeSeries *series = series_set->items->pdata[i];
    g_assert_cmpuint(series->points->len, >, 0);
    for (const Point *point = series_get_points(series);
         point < series_get_points(series) + series->points->len; point++)
      g_assert_true(isfinite(point->time_s) && isfinite(point->bytes) && point->bytes > 0);
  }
}

static void check_request(const char *endpoint, double start_s, double end_s, void *) {
  g_assert_true(*endpoint && isfinite(start_s) && start_s < end_s);
}

static void try_access_log(int descriptor) {
  lseek(descriptor, 0, SEEK_SET);
  g_autoptr(GError) error = nullptr;
  g_autoptr(TextStream) stream = text_stream_open(descriptor, nullptr, &error);
  bool is_read = stream && access_log_read(stream, check_request, nullptr, &error);
  require_result_or_error(is_read ? stream : nullptr, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  int descriptor = create_input_file(bytes, size_bytes);
  try_options(descriptor, &(ImportOptions){0});
  try_options(descriptor, &(ImportOptions){.unit = "MiB", .time_unit = "s", .date_order = "dmy"});
  try_options(descriptor, &(ImportOptions){.encoding = "UTF-16", .interval_s = 5});
  try_access_log(descriptor);
  close(descriptor);
  return 0;
}
