// The library's table of options as command-line flags, so that the two cannot differ.
#pragma once

#include <glib.h>

typedef struct Flags Flags;

Flags *flags_new(void);
void flags_free(Flags *flags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flags, flags_free)

// For the option parser, which stores the values in `flags`.
const GOptionEntry *flags_get_entries(const Flags *flags);

// A copy of the command line with --stats as --stats=on and --no-stats as --stats=off. The parser's
// own optional values would take the command's name for the value.
GStrv flags_expand_switches(char **argv);

// Checks the flags, together with the TINE_* variables that they do not override, and sets each
// flag's variable.
bool flags_export(const Flags *flags, GError **error);
