// A parent and its descendants, read at one time.
//
// Workers are the descendants that were forked without exec; the others are helpers, which count
// in totals but not in the cost of a worker. If none was forked so, the children are the workers.
#pragma once

#include "cli/process/sharing/private_pages.h"

typedef struct {
  const Process *process;
  GPtrArray *area_usages; // From private_pages_scan, or NULL with `error` set.
  GError *error;
} Worker;

typedef struct {
  GPtrArray *processes; // The parent, then its descendants, with their usage read.
  const Process *parent;
  GArray *workers;    // Worker
  GPtrArray *helpers; // Process
  Inheritance *inheritance;
  bool compared;
  OptionalBool is_preloaded; // The parent loaded the application before it forked.
} ProcessTree;

// Takes `parent`. With `compare`, also compares the workers' copies with the parent's pages.
ProcessTree *process_tree_read(Process *parent, bool compare, GError **error);
void process_tree_free(ProcessTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProcessTree, process_tree_free)
