// tine top: a live view of each service's memory.
#include "cli/views/top.h"

#include "cli/commands/commands.h"
#include "cli/output/output.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/duration.h"
#include "cli/views/top_screen.h"

#include <stdlib.h>
#include <unistd.h>

constexpr double DEFAULT_INTERVAL_S = 2;
constexpr double MIN_INTERVAL_S = 0.05;

int top_main(char **argv, GError **error) {
  OutputFormat format;
  g_autofree char *interval = nullptr, *sort = nullptr;
  gboolean once = false;
  const GOptionEntry options[] = {
      {"interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval, "Time between samples [2s]", "TIME"},
      {"sort", 's', 0, G_OPTION_ARG_FILENAME, &sort,
       "pss, uss, shared, change, peak, swap, rss, name or pid [pss]", "KEY"},
      {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Print one table, as it does without a terminal",
       nullptr},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "[PID|NAME...]",
      .summary = "Show each service's memory live: a process with its workers on one row. Enter\n"
                 "opens a service and then a process, s changes the order, and q quits.",
      .examples = "  tine top\n  tine top --sort change puma sidekiq\n",
      .options = options,
      .max_arguments = UNLIMITED_ARGUMENTS,
      .format = &format,
  };
  g_auto(GStrv) selectors = options_parse(&usage, argv, error);
  double interval_s = DEFAULT_INTERVAL_S;
  if (!selectors || (interval && !duration_parse(interval, &interval_s, error)))
    return EXIT_FAILURE;
  interval_s = MAX(interval_s, MIN_INTERVAL_S);
  int sort_index = options_choose("--sort", sort ?: "pss", top_sort_names, error);
  if (sort_index < 0) return EXIT_FAILURE;
  // A mistyped name is an error now; later, a missing process is one that is restarting.
  g_ptr_array_unref(processes_select(selectors, error));
  if (*error) return EXIT_FAILURE;

  g_autoptr(ServiceTable) table = service_table_new(selectors, interval_s);
  if (!once && format == OUTPUT_TEXT && output_is_terminal() && isatty(STDIN_FILENO))
    return top_screen_run(table, interval_s, sort_index, error) ? EXIT_SUCCESS : EXIT_FAILURE;
  GArray *services = service_table_sample(table);
  top_sort(services, sort_index, false);
  top_print(services, format);
  return EXIT_SUCCESS;
}
