// Reading a subcommand's command line, with the options and the --help layout that all share.
//
// Declare text options as G_OPTION_ARG_FILENAME: unlike G_OPTION_ARG_STRING, it takes any bytes
// in any locale.
#pragma once

#include <stdint.h>

#include <glib.h>

enum { UNLIMITED_ARGUMENTS = G_MAXINT };

typedef enum : uint8_t { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV } OutputFormat;

typedef struct {
  const char *arguments;       // "PID SYMBOL|ADDRESS"
  const char *summary;         // Shown above the options.
  const char *examples;        // Shown below them; lines are indented by two spaces.
  const GOptionEntry *options; // Ends with G_OPTION_ENTRY_NULL; may be NULL.
  int min_arguments;
  int max_arguments;
  bool takes_command;   // Options end at the first argument, which starts another program's line.
  OutputFormat *format; // If set, --json and --csv are offered, and the choice is stored here.
  bool without_csv;     // The output is no table: offer only --json.
} Usage;

// Returns the arguments that are not options (free with g_strfreev), or NULL on a usage error.
// --help prints the help and exits.
GStrv options_parse(const Usage *usage, char **argv, GError **error);

// The index of an option's value among `choices`, which end with NULL; -1 on a usage error.
int options_choose(const char *option, const char *value, const char *const *choices,
                   GError **error);
