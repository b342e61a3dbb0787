// The tine command: finds the subcommand, runs it and reports its error.
#include "cli/commands/commands.h"
#include "cli/support/error.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *name;
  CommandMain *run;
  const char *summary;
} Command;

static CommandMain help_main;

static const Command commands[] = {
    {"run", run_main, "Run a program that uses libgc on tine instead"},
    {"ps", ps_main, "Show what processes really use: RSS, PSS, USS and swap"},
    {"top", top_main, "Show each service's memory live, and open its processes"},
    {"map", map_main, "Show a process's labelled address space, or a file's sections"},
    {"malloc", malloc_main, "Show the in-use and free memory in a process's malloc arenas"},
    {"where", where_main, "Locate a symbol or an address in a process"},
    {"find", find_main, "Find text or bytes in a process"},
    {"workers", workers_main, "Show what forked workers share, and why they stopped"},
    {"watch", watch_main, "Show and record the memory of a process and its workers"},
    {"trend", trend_main, "Classify memory over time: leak or warm-up?"},
    {"report", report_main, "Plot memory over time and its verdict as a web page"},
    {"compare", compare_main, "Compare memory before and after a change"},
    {"metrics", metrics_main, "Write memory metrics for Prometheus"},
    {"stat", stat_main, "Show the collector's statistics and pauses in a running process"},
    {"dump", dump_main, "Dump the heap of a process that runs on tine"},
    {"heap", heap_main, "Show what holds the memory in a heap dump"},
    {"help", help_main, "Show a command's options and an example"},
};

enum { EXIT_USAGE = 2 };

static void print_overview(FILE *stream) {
  fputs("Usage: tine COMMAND [OPTION...] [ARGUMENT...]\n\n"
        "Run programs on the tine garbage collector, and inspect any process's memory.\n\n"
        "Commands:\n",
        stream);
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
    fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
  fputs("\n'tine help COMMAND' says more about one; 'tine --version' prints the version.\n",
        stream);
}

static int run_command(char **argv, GError **error) {
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    if (!g_str_equal(argv[0], commands[i].name)) continue;
    g_autofree char *program = g_strconcat("tine ", argv[0], nullptr);
    if (commands[i].run != help_main) g_set_prgname(program);
    return commands[i].run(argv, error);
  }
  fail_usage(error, "'%s' is not a command", argv[0]);
  return EXIT_USAGE;
}

static int help_main(char **argv, GError **error) {
  if (!argv[1] || argv[1][0] == '-' || g_str_equal(argv[1], "help")) {
    print_overview(stdout);
    return EXIT_SUCCESS;
  }
  char *arguments[] = {argv[1], "--help", nullptr};
  return run_command(arguments, error);
}

int main(int argc, char **argv) {
  // Only the character set follows the locale: numbers in our output always use a point.
  setlocale(LC_CTYPE, "");
  // Tables are millions of small blocks, and merging glibc's fast bins would take a tenth of the
  // time.
  mallopt(M_MXFAST, 0);
  if (argc < 2) {
    print_overview(stderr);
    return EXIT_USAGE;
  }

  g_autoptr(GError) error = nullptr;
  int status = EXIT_SUCCESS;
  if (g_str_equal(argv[1], "--version"))
    puts("tine " TINE_COMMAND_VERSION);
  else if (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h"))
    status = help_main(argv + 1, &error);
  else
    status = run_command(argv + 1, &error);

  if ((fflush(stdout) != 0 || ferror(stdout)) && !error)
    fail(&error, "cannot write the output: %s", g_strerror(errno));
  if (!error) return status;

  print_diagnostic("%s", error->message);
  if (!error_is_usage(error)) return EXIT_FAILURE;
  fprintf(stderr, "Try '%s --help'.\n", get_program_name());
  return EXIT_USAGE;
}
