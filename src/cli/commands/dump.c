// tine dump: requests a heap dump from a running process, and writes it to a file.
#include "cli/commands/commands.h"
#include "cli/output/json.h"
#include "cli/output/output.h"
#include "cli/process/flight_recorder/dump_request.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/duration.h"
#include "cli/support/error.h"
#include "cli/support/options.h"
#include "cli/support/output_file.h"
#include "cli/support/size.h"

#include <stdlib.h>

// Each dump gets a name of its own, so that two can be compared.
static char *choose_default_path(const Process *process) {
  char *path = g_strdup_printf("tine-%d.dump", process->pid);
  for (int number = 2; g_file_test(path, G_FILE_TEST_EXISTS); number++) {
    g_free(path);
    path = g_strdup_printf("tine-%d-%d.dump", process->pid, number);
  }
  return path;
}

static bool dump_process(const char *selector, const char *requested_path,
                         const DumpRequest *request, OutputFormat format, GError **error) {
  g_autoptr(Process) process = process_select_one(selector, error);
  if (!process) return false;
  g_autofree char *path = requested_path ? g_strdup(requested_path) : choose_default_path(process);
  g_autoptr(OutputFile) file = output_file_create(path, error);
  uint64_t size_bytes = 0;
  if (!file || !dump_request_execute(process, request, file->stream, &size_bytes, error) ||
      !output_file_commit(file, error))
    return false;
  if (format == OUTPUT_JSON)
    output_json(json_pack("{s:i, s:o, s:o}", "pid", process->pid, "path", json_text(path),
                          "size_bytes", json_count(size_bytes)));
  else
    output_paragraph("Wrote %s (%s). 'tine heap' reads it.", path,
                     size_format((int64_t)size_bytes).text);
  return true;
}

int dump_main(char **argv, GError **error) {
  g_autofree char *path = nullptr, *timeout = nullptr;
  gboolean contents = FALSE, interrupt = FALSE;
  OutputFormat format;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The output file [tine-PID.dump]", "FILE"},
      {"contents", 0, 0, G_OPTION_ARG_NONE, &contents,
       "Include the objects' contents, which may hold secrets", nullptr},
      {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &timeout,
       "How long to wait for the process to answer [5s]", "TIME"},
      {"interrupt", 0, 0, G_OPTION_ARG_NONE, &interrupt,
       "Wake an idle process even without the right to trace it; it may see EINTR", nullptr},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME [FILE]",
      .summary = "Dump the heap of a process that runs on tine. It pauses during the dump.",
      .examples = "  tine dump 4242\n"
                  "  tine dump guile --contents -o app.dump",
      .options = options,
      .min_arguments = 1,
      .max_arguments = 2,
      .format = &format,
      .without_csv = true,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  DumpRequest request = {contents, interrupt, 5};
  bool succeeded = arguments &&
                   (!path || !arguments[1] || fail_usage(error, "give the file only once")) &&
                   (!timeout || duration_parse(timeout, &request.timeout_s, error)) &&
                   dump_process(arguments[0], path ? path : arguments[1], &request, format, error);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
