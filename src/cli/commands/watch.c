// tine watch: sample a process and its workers, show them, and record them.
#include "cli/views/watch.h"

#include "cli/commands/commands.h"
#include "cli/output/output.h"
#include "cli/process/monitor.h"
#include "cli/support/duration.h"
#include "cli/support/error.h"
#include "cli/support/options.h"
#include "cli/support/text.h"
#include "cli/timeseries/database/writer.h"

#include <stdio.h>
#include <unistd.h>

typedef struct {
  WatchView view;
  RecordingWriter *writer; // Or NULL.
  bool has_command;
  GError **error;
} SampleSinks;

static bool handle_sample(const Sampler *sampler, bool is_running, void *context) {
  SampleSinks *sinks = context;
  if (sinks->writer && !recording_writer_add(sinks->writer, sampler, sinks->error)) return false;
  if (is_running) watch_view_show(&sinks->view, sampler);
  return !ferror(stdout) || sinks->writer || sinks->has_command;
}

static WatchViewKind choose_view(OutputFormat format, bool launches, bool records) {
  if (format == OUTPUT_JSON) return VIEW_JSON_LINES;
  if (output_is_terminal()) return launches ? VIEW_TOP_HALF : VIEW_SCREEN;
  return records ? VIEW_NONE : VIEW_LINES;
}

// Ends `argv` at the first "--", and returns what follows it, or NULL.
static char **split_command(char **argv) {
  while (*argv && !g_str_equal(*argv, "--")) argv++;
  if (!*argv) return nullptr;
  *argv = nullptr;
  return argv + 1;
}

static int watch_target(Monitor *monitor, WatchView view, RecordingOptions recording,
                        char **selectors, char **command, GError **error) {
  SampleSinks sinks = {.view = view, .has_command = command != nullptr, .error = error};
  const char *path = view.recording_path;
  g_autofree char *target = !command                      ? g_strjoinv(" ", selectors)
                            : recording.records_arguments ? g_strjoinv(" ", command)
                                                          : g_strdup(command[0]);
  recording.target = target;
  if (!command && !sampler_attach(monitor->sampler, selectors, error)) return EXIT_FAILURE;
  if (path) sinks.writer = recording_writer_open(&recording, monitor->sampler, error);
  if (path && !sinks.writer) return EXIT_FAILURE;
  if (command && !monitor_launch(monitor, command, error)) {
    if (path) recording_writer_discard(sinks.writer);
    return EXIT_FAILURE;
  }

  monitor_run(monitor, handle_sample, &sinks);
  watch_view_finish(&sinks.view);
  if (!*error && path && recording_writer_flush(sinks.writer, error) && isatty(STDERR_FILENO))
    print_diagnostic("for the verdict, run: tine trend %s", path);
  if (*error && monitor->child != 0) {
    // A failure to record must not end the command.
    print_diagnostic("%s; the command runs on", (*error)->message);
    monitor_wait_for_child(monitor);
  }
  if (path) recording_writer_close(sinks.writer);
  return monitor->exit_status;
}

static bool check_target(char **arguments, char **command, bool follow, GError **error) {
  if (command ? !command[0] || arguments[0] : !arguments[0])
    return fail_usage(error, "give a PID or NAME, or -- and a command");
  bool has_only_names = !command;
  for (; *arguments; arguments++) has_only_names &= !text_is_digits(*arguments);
  if (follow && !has_only_names) return fail_usage(error, "--follow needs a NAME");
  return true;
}

int watch_main(char **argv, GError **error) {
  g_autofree char *path = nullptr, *interval = nullptr, *duration = nullptr;
  gboolean follow = false, appends = false, records_arguments = false;
  OutputFormat format = OUTPUT_TEXT;
  const GOptionEntry options[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Record to this new SQLite file", "FILE"},
      {"append", 'a', 0, G_OPTION_ARG_NONE, &appends, "Continue the recording in FILE if it exists",
       nullptr},
      {"record-arguments", 0, 0, G_OPTION_ARG_NONE, &records_arguments,
       "Record whole command lines, which may hold secrets", nullptr},
      {"interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval, "Time between samples [1s]", "TIME"},
      {"duration", 'd', 0, G_OPTION_ARG_FILENAME, &duration,
       "Stop after this long; a COMMAND gets SIGTERM", "TIME"},
      {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow,
       "When the process ends, wait for another of this NAME", nullptr},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "PID|NAME... | -- COMMAND...",
      .summary = "Sample the memory of a process and its workers, until it ends or Ctrl-C.\n"
                 "Several processes, or all that have one NAME, are sampled as one service.",
      .examples = "  tine watch puma -o puma.tine\n  tine watch -o app.tine -d 24h -- ./server",
      .options = options,
      .max_arguments = UNLIMITED_ARGUMENTS,
      .format = &format,
      .without_csv = true,
  };
  char **command = split_command(argv);
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  if (!arguments) return EXIT_FAILURE;
  double interval_s = 1, duration_s = 0;
  if (!check_target(arguments, command, follow, error) ||
      (interval && !duration_parse(interval, &interval_s, error)) ||
      (duration && !duration_parse(duration, &duration_s, error)))
    return EXIT_FAILURE;

  if (!path && (appends || records_arguments)) {
    fail_usage(error, "--%s needs -o FILE", appends ? "append" : "record-arguments");
    return EXIT_FAILURE;
  }

  g_auto(Monitor) monitor;
  monitor_init(&monitor, interval_s, duration_s);
  monitor.followed_names = follow ? arguments : nullptr;
  WatchView view = {.kind = choose_view(format, command, path), .recording_path = path};
  RecordingOptions recording = {
      .path = path, .appends = appends, .records_arguments = records_arguments};
  return watch_target(&monitor, view, recording, arguments, command, error);
}
