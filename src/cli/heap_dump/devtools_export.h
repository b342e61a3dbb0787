// A dump as a .heapsnapshot, the JSON that Chrome DevTools and VS Code read.
//
// Its parser wants the keys in a fixed order, exact counts, and numbers that fit in 32 bits. Edges
// that are not strong (see graph.h) are exported as weak, so both find the same retained sizes.
#pragma once

#include "cli/heap_dump/graph.h"

#include <stdio.h>

void devtools_write_snapshot(const Graph *graph, FILE *stream);
[[nodiscard]] bool devtools_export_snapshot(const Graph *graph, const char *path, GError **error);
