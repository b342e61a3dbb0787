// The files that the options name, checked before the program starts.
#pragma once

#include <glib.h>

// Fails if either could not be written. The log is emptied, unless it is in use. A path may be
// empty.
bool output_paths_prepare(const char *log_path, const char *dump_path, GError **error);
