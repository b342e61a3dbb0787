// Prints specialised trees as constant C data.
//
// The output contains only fixed text, numbers and the names of the interpreter's C functions. A
// program's names and strings appear as the addresses of pinned objects.
#pragma once

#include <stdio.h>

#include "jit.h"

// The generated array that holds the entry of each unit, in order.
#define JIT_ENTRIES_SYMBOL "jit_entries"

// Returns false and sets errno on failure.
bool jit_print_source(FILE *file, struct unit *const *units, int unit_count);
