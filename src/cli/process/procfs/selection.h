// Finding processes: all of them, those that a user names, or a parent's descendants.
//
// A selector of digits is a pid; a thread's id stands for its process. Any other selector is a
// name, which must equal the process's name, its executable's, the first word of its command
// line, or the script or module that it interprets. A name never selects this process. Arrays hold
// Process pointers, and own them.
#pragma once

#include "cli/process/procfs/process.h"

// Every visible process, by rising pid.
GPtrArray *processes_list(void);

// The processes that match any selector, each once, by rising pid. A selector that matches
// nothing sets `error` (the first such only), but the others' matches are still returned.
GPtrArray *processes_select(char *const *selectors, GError **error);

// The same, without those whose parent matches too.
GPtrArray *processes_select_roots(char *const *selectors, GError **error);

// The one process meant. A name that matches a parent and its descendants means the parent.
Process *process_select_one(const char *selector, GError **error);

// The same for an argument that could also have named a file, which the error then mentions.
Process *process_select_instead_of_file(const char *selector, GError **error);
void selection_error_mention_file(const char *selector, GError **error);

// The children of `pid`, their children and so on, each after its parent, without this process.
GPtrArray *processes_list_descendants(pid_t pid);

// Appends the descendants that `processes` lacks.
void processes_add_descendants(GPtrArray *processes);

// Moves out of `candidates` the descendants of the pids in `tree_pids`, each after its parent, and
// leaves NULL in their slots. Their pids join `tree_pids`.
GPtrArray *processes_take_descendants(GPtrArray *candidates, GHashTable *tree_pids);
