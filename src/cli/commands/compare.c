// tine compare: did a change help?
#include "cli/views/compare.h"
#include "cli/commands/commands.h"
#include "cli/support/options.h"
#include "cli/support/output_file.h"
#include "cli/views/report/compare_page.h"

int compare_main(char **argv, GError **error) {
  OutputFormat format = OUTPUT_TEXT;
  g_autofree char *page_path = nullptr;
  const GOptionEntry own[] = {
      {"html", 0, 0, G_OPTION_ARG_FILENAME, &page_path,
       "Also write a web page; - prints only the page", "FILE"},
      G_OPTION_ENTRY_NULL,
  };
  g_auto(Source) source;
  source_init(&source, own);
  const Usage usage = {
      .arguments = "BEFORE AFTER",
      .summary = "Compare the level, growth, peaks and sharing of memory at equal process age.\n"
                 "BEFORE and AFTER are any files that 'tine trend' reads.",
      .examples = "  tine compare before.tine after.tine\n"
                  "  tine compare monday.csv tuesday.csv --html comparison.html",
      .options = source.entries,
      .min_arguments = 2,
      .max_arguments = 2,
      .format = &format,
      .without_csv = true,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (!arguments || !source_check_options(&source, error)) return EXIT_FAILURE;
  g_autoptr(SourcePair) pair = source_pair_compare(&source, arguments, error);
  if (!pair) return EXIT_FAILURE;
  if (page_path) {
    g_autoptr(GString) page = compare_page_format(pair);
    if (!output_file_publish(page_path, page, arguments, error)) return EXIT_FAILURE;
    if (g_str_equal(page_path, "-")) return EXIT_SUCCESS;
  }
  if (format == OUTPUT_JSON)
    output_json(comparison_to_json(pair));
  else
    comparison_print(pair);
  return EXIT_SUCCESS;
}
