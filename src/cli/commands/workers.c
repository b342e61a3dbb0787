// tine workers: what a parent and its forked workers share, and why they stopped.
#include "cli/views/workers.h"
#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/options.h"
#include "cli/support/size.h"
#include "cli/views/workers_json.h"

#include <stdlib.h>

int workers_main(char **argv, GError **error) {
  OutputFormat format;
  gboolean why = FALSE;
  g_autofree char *limit = nullptr;
  const GOptionEntry options[] = {
      {"why", 'w', 0, G_OPTION_ARG_NONE, &why,
       "Compare copied pages with the parent's, and name the cause", nullptr},
      {"limit", 'l', 0, G_OPTION_ARG_FILENAME, &limit,
       "Count the workers that fit in SIZE [the cgroup's limit]", "SIZE"},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME",
      .summary = "Show what a parent and its workers share, what each has made private, and what\n"
                 "one more worker costs.",
      .examples = "  tine workers --limit 2g 4711\n  tine workers --why puma\n",
      .options = options,
      .min_arguments = 1,
      .max_arguments = 1,
      .format = &format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  uint64_t limit_bytes;
  if (!arguments || !size_parse_limit(limit, &limit_bytes, error)) return EXIT_FAILURE;

  Process *parent = process_select_one(arguments[0], error);
  g_autoptr(ProcessTree) tree = parent ? process_tree_read(parent, why, error) : nullptr;
  if (!tree) return EXIT_FAILURE;
  g_autoptr(SharingReport) report = sharing_report_build(tree, limit_bytes);
  if (format == OUTPUT_JSON)
    output_json(sharing_report_to_json(report));
  else if (format == OUTPUT_CSV)
    sharing_report_print_csv(report);
  else
    sharing_report_print_text(report);
  return EXIT_SUCCESS;
}
