// Text near an object, which often names it, as a symbol does its variable or a key its entry.
//
// It is a hint, and only a dump with contents has any.
#pragma once

#include "cli/heap_dump/graph.h"

// The closest text in the object or in small ones that it holds, apart from `excluded`. Or NULL.
char *nearby_text_find(const Graph *graph, uint32_t object, uint32_t excluded);
