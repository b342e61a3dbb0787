// tine trend: is it a leak, or warm-up?
#include "cli/views/trend.h"
#include "cli/commands/commands.h"
#include "cli/support/options.h"
#include "cli/timeseries/input/source.h"
#include "cli/views/trend_json.h"

int trend_main(char **argv, GError **error) {
  OutputFormat format = OUTPUT_TEXT;
  g_auto(Source) source;
  const GOptionEntry own[] = {SOURCE_ACCESS_LOG_OPTION(&source), G_OPTION_ENTRY_NULL};
  source_init(&source, own);
  const Usage usage = {
      .arguments = "FILE",
      .summary =
          "Classify memory over time: flat, warm-up, leak or too-short.\n"
          "FILE is a recording by 'tine watch', an export from Grafana, Prometheus, Heroku,\n"
          "psrecord or mprof, the output of top, docker stats or kubectl top, a JSON or logfmt\n"
          "log, or any table of time and memory; - is standard input.",
      .examples = "  tine trend app.tine --limit 2g\n  tine trend grafana.csv --json\n"
                  "  tine trend app.tine --access-log access.log",
      .options = source.entries,
      .min_arguments = 1,
      .max_arguments = 1,
      .format = &format,
      .without_csv = true,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (!arguments || !source_check_options(&source, error) ||
      !source_analyse(&source, arguments[0], error))
    return EXIT_FAILURE;
  if (format == OUTPUT_JSON)
    output_json(analysis_to_json(&source.analysis));
  else
    analysis_print(&source.analysis);
  return EXIT_SUCCESS;
}
