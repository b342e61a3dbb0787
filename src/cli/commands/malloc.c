// tine malloc: the in-use and free memory in each arena of glibc's malloc.
#include "cli/views/malloc.h"

#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"

#include <stdlib.h>

int malloc_main(char **argv, GError **error) {
  OutputFormat format;
  const Usage usage = {
      .arguments = "PID|NAME",
      .summary =
          "Show how much of each malloc arena is in use, how much is free but resident, and\n"
          "how much malloc_trim could return. The process is not stopped or changed.",
      .examples = "  tine malloc 4711\n",
      .min_arguments = 1,
      .max_arguments = 1,
      .format = &format,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  g_autoptr(Process) process = arguments ? process_select_one(arguments[0], error) : nullptr;
  g_autoptr(MallocReport) report = process ? malloc_report_read(process, error) : nullptr;
  if (!report) return EXIT_FAILURE;
  malloc_report_print(report, format);
  return EXIT_SUCCESS;
}
