// tine report: the verdict and its charts as one page that needs nothing else.
#include "cli/commands/commands.h"
#include "cli/output/output.h"
#include "cli/support/options.h"
#include "cli/support/output_file.h"
#include "cli/timeseries/input/source.h"
#include "cli/views/report/page.h"

int report_main(char **argv, GError **error) {
  g_autofree char *output = nullptr;
  g_auto(Source) source;
  const GOptionEntry own[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       "The page to write; - is standard output [report.html]", "FILE"},
      SOURCE_ACCESS_LOG_OPTION(&source),
      G_OPTION_ENTRY_NULL,
  };
  source_init(&source, own);
  const Usage usage = {
      .arguments = "FILE",
      .summary =
          "Plot the verdict, the time series and its forecast as one self-contained web page.\n"
          "FILE is anything that 'tine trend' reads.",
      .examples = "  tine report app.tine --limit 2g -o report.html",
      .options = source.entries,
      .min_arguments = 1,
      .max_arguments = 1,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (!arguments || !source_check_options(&source, error) ||
      !source_analyse(&source, arguments[0], error))
    return EXIT_FAILURE;
  g_autoptr(GString) page = report_page_format(&source.analysis, arguments[0]);
  char *inputs[] = {arguments[0], source.access_log, nullptr};
  if (!output_file_publish(output ? output : "report.html", page, inputs, error))
    return EXIT_FAILURE;
  if (!output) output_paragraph("Wrote report.html.");
  return EXIT_SUCCESS;
}
