#include "cli/timeseries/import/options.h"

#include "cli/support/error.h"
#include "cli/support/options.h"
#include "cli/timeseries/import/quantity.h"

bool import_fail_series_count(GError **error) {
  return fail(error, "it holds more than the limit of %d series; export fewer", IMPORT_MAX_SERIES);
}

static bool check_choice(const char *option, const char *value, const char *const *choices,
                         GError **error) {
  return !value || options_choose(option, value, choices, error) >= 0;
}

bool import_options_check(ImportOptions *options, GError **error) {
  if (options->unit && unit_get_bytes(options->unit, false) == 0)
    return fail_usage(error, "--unit takes B, KiB, MiB, GiB, TiB or pages, not '%s'",
                      options->unit);
  if (options->time_unit && unit_get_seconds(options->time_unit) == 0)
    return fail_usage(error, "--time-unit takes ns, us, ms, s, min, h or d, not '%s'",
                      options->time_unit);
  return check_choice("--date-order", options->date_order,
                      (const char *[]){"dmy", "mdy", "ymd", nullptr}, error) &&
         check_choice("--decimal", options->decimal, (const char *[]){"point", "comma", nullptr},
                      error) &&
         (!options->interval || duration_parse(options->interval, &options->interval_s, error));
}
