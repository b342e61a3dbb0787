#include "cli/output/sparkline.h"

#include <glib.h>
#include <math.h>

char *sparkline_format(const double *values, size_t count, double *low, double *high) {
  static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static const char *const ascii_blocks[] = {"_", "_", ".", "-", "-", "=", "*", "#"};
  *low = INFINITY;
  *high = 0;
  for (size_t i = 0; i < count; i++) {
    *low = fmin(*low, values[i]);
    *high = fmax(*high, values[i]);
  }
  GString *line = g_string_new(nullptr);
  for (size_t i = 0; i < count; i++) {
    long level = lround(7 * (values[i] - *low) / fmax(*high - *low, fmax(1 << 20, *high / 100)));
    g_string_append(line, (g_get_charset(nullptr) ? blocks : ascii_blocks)[level]);
  }
  return g_string_free(line, false);
}
