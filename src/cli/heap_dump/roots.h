// A dump's roots, grouped by source: each global variable, each thread's stack, and so on.
#pragma once

#include "cli/heap_dump/symbolizer.h"

// An object is credited to the first rank that reaches it, and later ranks' references to it do not
// count. So a stale word on a stack cannot hide the global that really holds a leak.
typedef enum { RANK_VARIABLES, RANK_PERMANENT, RANK_STACKS, RANK_COLLECTOR, RANK_UNREACHABLE } Rank;

typedef struct {
  char *name;
  const char *kind; // "global", "stack", ...
  Rank rank;
  GArray *references; // Reference; offsets are relative to the root's start.
  uint64_t address;   // Of its start, if it has one.
} Root;

// Root pointers, by rising rank.
GPtrArray *roots_collect(const Dump *dump, Symbolizer *symbolizer);
