// A table of a higher layer that names objects without keeping them alive. Guarded by the heap
// lock.
#pragma once

#include "trace/trace.h"

// All are null until the table has an entry.
struct side_table_hooks {
  void (*remove_dead)(const struct trace *trace);
  void (*remove_freed)(uintptr_t object);
  void (*forward_addresses)(forward_fn forward);
};

extern struct side_table_hooks side_table;
