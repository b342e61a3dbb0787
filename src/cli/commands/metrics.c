// tine metrics: the metrics of watch and trend, for Prometheus.
#include "cli/views/metrics.h"
#include "cli/commands/commands.h"
#include "cli/process/procfs/selection.h"
#include "cli/process/sampler.h"
#include "cli/support/duration.h"
#include "cli/support/error.h"
#include "cli/support/files.h"
#include "cli/support/options.h"
#include "cli/support/output_file.h"
#include "cli/support/text.h"
#include "cli/support/ticker.h"
#include "cli/timeseries/input/source.h"

// A program in the working directory often has the name of its process.
static bool is_file_argument(const char *argument) {
  if (g_str_equal(argument, "-") || file_is_database(argument)) return true;
  return g_file_test(argument, G_FILE_TEST_IS_REGULAR) &&
         !g_file_test(argument, G_FILE_TEST_IS_EXECUTABLE) && !text_is_digits(argument);
}

static bool add_file(Exposition *exposition, Source *source, const char *path, GError **error) {
  if (!source_analyse(source, path, error)) return false;
  metrics_add_trend_report(exposition, path, source->analysis.report);
  source_close(source);
  return true;
}

typedef struct {
  Source *source;
  char **arguments;
  const char *service; // The one target that all process arguments form, or NULL.
  bool allows_missing;
} Job;

static bool add_target(Exposition *exposition, const Job *job, const char *name,
                       char *const *selectors, GError **error) {
  g_autoptr(Sampler) sampler = sampler_new(0);
  for (; *selectors; selectors++) {
    if (sampler_attach(sampler, (char *[]){*selectors, nullptr},
                       job->allows_missing ? nullptr : error) ||
        job->allows_missing)
      continue;
    selection_error_mention_file(*selectors, error);
    return false;
  }
  bool is_running = sampler_sample(sampler);
  g_auto(TreeSample) sample = tree_sample_get(sampler);
  metrics_add_sample(exposition, name, is_running ? &sample : nullptr);
  return true;
}

static GString *format_metrics(const Job *job, GError **error) {
  g_autoptr(Exposition) exposition = exposition_new();
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  for (char **argument = job->arguments; *argument; argument++) {
    // A series given twice would invalidate the whole file.
    if (g_strv_contains((const char *const *)argument + 1, *argument)) continue;
    if (is_file_argument(*argument)) {
      if (!add_file(exposition, job->source, *argument, error)) return nullptr;
    } else if (job->service) {
      g_ptr_array_add(members, *argument);
    } else if (!add_target(exposition, job, *argument, (char *[]){*argument, nullptr}, error)) {
      return nullptr;
    }
  }
  g_ptr_array_add(members, nullptr);
  if (members->len > 1 &&
      !add_target(exposition, job, job->service, (char **)members->pdata, error))
    return nullptr;
  return exposition_format(exposition);
}

static bool write_once(const Job *job, const char *output, GError **error) {
  g_autoptr(GString) text = format_metrics(job, error);
  return text && output_file_publish(output, text, job->arguments, error);
}

// A mistyped name or path is an error at first. Later, a missing process is one that is restarting,
// and a failure such as a full disk is reported once and retried at each interval.
static bool write_repeatedly(Job *job, const char *output, double interval_s, GError **error) {
  Ticker ticker;
  ticker_start(&ticker, interval_s);
  bool is_failing = false;
  do {
    g_autoptr(GError) failure = nullptr;
    if (write_once(job, output, &failure)) {
      if (is_failing) print_diagnostic("writing has resumed");
    } else if (ferror(stdout) || (!job->allows_missing && failure->code != CLI_ERROR_NO_SPACE)) {
      g_propagate_error(error, g_steal_pointer(&failure));
      return false;
    } else if (!is_failing) {
      print_diagnostic("%s; retrying at each interval", failure->message);
    }
    is_failing = failure != nullptr;
    job->allows_missing = true;
  } while (ticker_wait(&ticker) == 0);
  return true;
}

int metrics_main(char **argv, GError **error) {
  g_autofree char *output = nullptr, *interval = nullptr, *service = nullptr;
  const GOptionEntry own[] = {
      {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
       "Replace this file, atomically [standard output]", "FILE"},
      {"interval", 'i', 0, G_OPTION_ARG_FILENAME, &interval,
       "Write again at this interval, until stopped", "TIME"},
      {"service", 0, 0, G_OPTION_ARG_FILENAME, &service,
       "Report all the given processes as one target of this name", "NAME"},
      G_OPTION_ENTRY_NULL,
  };
  g_auto(Source) source;
  source_init(&source, own);
  const Usage usage = {
      .arguments = "PID|NAME|FILE...",
      .summary = "Write Prometheus metrics: the memory of a running process and its workers, or\n"
                 "the verdict and forecast for a FILE that 'tine trend' reads.",
      .examples = "  tine metrics puma -i 1m -o /var/lib/prometheus/node-exporter/tine.prom",
      .options = source.entries,
      .min_arguments = 1,
      .max_arguments = UNLIMITED_ARGUMENTS,
  };
  g_auto(GStrv) arguments = options_parse(&usage, argv, error);
  double interval_s = 0;
  if (!arguments || !source_check_options(&source, error) ||
      (interval && !duration_parse(interval, &interval_s, error)))
    return EXIT_FAILURE;

  Job job = {.source = &source, .arguments = arguments, .service = service};
  bool is_written = interval ? write_repeatedly(&job, output, interval_s, error)
                             : write_once(&job, output, error);
  return is_written ? EXIT_SUCCESS : EXIT_FAILURE;
}
