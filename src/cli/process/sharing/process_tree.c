#include "cli/process/sharing/process_tree.h"

#include "cli/process/app_preloading.h"
#include "cli/process/procfs/selection.h"
#include "cli/support/error.h"
#include "cli/support/parallel.h"

// Shares are within about a percent after this many pages, however large the heaps.
enum { PAGES_TO_COMPARE = 1 << 16, MIN_PAGES_PER_WORKER = 256 };

static void assign_roles(ProcessTree *tree) {
  g_autoptr(GHashTable) forks = g_hash_table_new(nullptr, nullptr);
  g_hash_table_add(forks, GINT_TO_POINTER(tree->parent->pid));
  for (guint i = 1; i < tree->processes->len; i++) {
    const Process *process = tree->processes->pdata[i];
    if (process->forked_without_exec && process->state != PROCESS_ZOMBIE &&
        g_hash_table_contains(forks, GINT_TO_POINTER(process->parent_pid)))
      g_hash_table_add(forks, GINT_TO_POINTER(process->pid));
  }
  bool has_forks = g_hash_table_size(forks) > 1;
  for (guint i = 1; i < tree->processes->len; i++) {
    Process *process = tree->processes->pdata[i];
    Worker worker = {.process = process};
    if (has_forks ? g_hash_table_contains(forks, GINT_TO_POINTER(process->pid))
                  : process->parent_pid == tree->parent->pid && process->state != PROCESS_ZOMBIE)
      g_array_append_val(tree->workers, worker);
    else
      g_ptr_array_add(tree->helpers, process);
  }
}

static void scan_worker_job(size_t index, void *context) {
  ProcessTree *tree = context;
  Worker *worker = &g_array_index(tree->workers, Worker, index);
  size_t page_count = MAX(PAGES_TO_COMPARE / tree->workers->len, (guint)MIN_PAGES_PER_WORKER);
  worker->area_usages = private_pages_scan(tree->inheritance, worker->process,
                                           tree->compared ? page_count : 0, &worker->error);
}

// One worker that ends or refuses is shown as such. If all do, there is nothing to show.
static bool require_scanned_worker(const ProcessTree *tree, GError **error) {
  for (guint i = 0; i < tree->workers->len; i++)
    if (g_array_index(tree->workers, Worker, i).area_usages) return true;
  g_propagate_error(error, g_error_copy(g_array_index(tree->workers, Worker, 0).error));
  return false;
}

static bool read_members(ProcessTree *tree, GError **error) {
  const Process *parent = tree->parent;
  tree->inheritance = inheritance_read(parent, error);
  if (!tree->inheritance) return false;
  if (tree->compared && !target_require_contents(tree->inheritance->space->target, error))
    return false;
  assign_roles(tree);
  if (tree->workers->len == 0 && parent->forked_without_exec)
    return fail(error, "process %d (%s) has no workers; if it is one, give its parent, %d",
                parent->pid, parent->name, parent->parent_pid);
  if (tree->workers->len == 0)
    return fail(error, "process %d (%s) has no workers; 'tine ps --tree' shows which processes do",
                parent->pid, parent->name);
  processes_read_usage(tree->processes);
  if (g_array_index(tree->workers, Worker, 0).process->forked_without_exec)
    tree->is_preloaded = app_preloading_detect(parent);
  parallel_for(tree->workers->len, scan_worker_job, tree);
  return require_scanned_worker(tree, error);
}

static void worker_clear(void *pointer) {
  Worker *worker = pointer;
  if (worker->area_usages) g_ptr_array_unref(worker->area_usages);
  g_clear_error(&worker->error);
}

ProcessTree *process_tree_read(Process *parent, bool compare, GError **error) {
  ProcessTree *tree = g_new(ProcessTree, 1);
  *tree = (ProcessTree){.processes = processes_list_descendants(parent->pid),
                        .parent = parent,
                        .workers = g_array_new(FALSE, FALSE, sizeof(Worker)),
                        .helpers = g_ptr_array_new(),
                        .compared = compare};
  g_array_set_clear_func(tree->workers, worker_clear);
  g_ptr_array_insert(tree->processes, 0, parent);
  if (!read_members(tree, error)) g_clear_pointer(&tree, process_tree_free);
  return tree;
}

void process_tree_free(ProcessTree *tree) {
  if (!tree) return;
  g_array_unref(tree->workers);
  g_ptr_array_unref(tree->helpers);
  g_ptr_array_unref(tree->processes);
  inheritance_free(tree->inheritance);
  g_free(tree);
}
