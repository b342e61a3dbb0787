// Preloads the drop-in libgc.so.1 into the command and every program that it starts.
//
// The loader satisfies a dependency on libgc.so.1 with a preloaded library of that name before it
// searches anywhere, so a preload wins even over an RPATH, which LD_LIBRARY_PATH would not.
#pragma once

#include <glib.h>

// Adds the drop-in that belongs to this executable to LD_PRELOAD, in place of any other libgc.
bool preload_drop_in(GError **error);
