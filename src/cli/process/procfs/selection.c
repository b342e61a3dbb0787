#include "cli/process/procfs/selection.h"

#include "cli/process/procfs/procfs.h"
#include "cli/process/procfs/program_name.h"
#include "cli/support/error.h"
#include "cli/support/parallel.h"
#include "cli/support/text.h"

#include <string.h>
#include <unistd.h>

enum { MAX_COMM_LENGTH = 15, MAX_PIDS_IN_MESSAGE = 8 };

static GPtrArray *new_process_array(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
}

static Process *read_by_pid(const char *selector, GError **error) {
  guint64 pid;
  if (!g_ascii_string_to_unsigned(selector, 10, 1, G_MAXINT, &pid, nullptr)) {
    fail(error, "there is no process %s; 'tine ps' lists those that run", selector);
    return nullptr;
  }
  g_autofree char *status = procfs_read((pid_t)pid, "status", nullptr, error);
  return status ? process_read((pid_t)process_parse_status(status).thread_group, error) : nullptr;
}

static bool path_ends_in(const char *path, const char *name) {
  return g_str_equal(path, name) || g_str_equal(basename(path), name);
}

static bool has_name(const Process *process, const char *name) {
  if (g_str_equal(process->name, name)) return true;
  if (process->state == PROCESS_KERNEL_THREAD) return false;

  g_autofree char *executable = process_read_executable(process);
  if (executable && path_ends_in(executable, name)) return true;

  g_auto(GStrv) arguments = process_read_arguments(process);
  if (!arguments[0]) return false;
  // The kernel cuts names short. A script's full name is then only in the command line.
  bool is_truncated =
      strlen(process->name) == MAX_COMM_LENGTH && g_str_has_prefix(name, process->name);
  for (char **argument = arguments; is_truncated && *argument; argument++)
    if (strstr(*argument, name)) return true;
  g_autofree char *program = program_name_parse(arguments);
  arguments[0][strcspn(arguments[0], ": ")] = '\0';
  return g_str_equal(program, name) || path_ends_in(arguments[0], name);
}

typedef struct {
  const GArray *pids;
  const char *name; // NULL for all.
  Process **found;  // One for each pid.
} Listing;

static void read_listing_entry(size_t index, void *context) {
  const Listing *listing = context;
  pid_t pid = g_array_index(listing->pids, pid_t, index);
  g_autoptr(GError) error = nullptr;
  Process *process = process_read(pid, &error);
  if (!process && error->code == CLI_ERROR_DENIED) { // /proc is mounted with hidepid=1.
    process = g_new(Process, 1);
    *process =
        (Process){.pid = pid, .memory_pid = pid, .name = g_strdup("?"), .state = PROCESS_DENIED};
  }
  if (process && listing->name && (!has_name(process, listing->name) || pid == getpid()))
    g_clear_pointer(&process, process_free);
  listing->found[index] = process;
}

static GPtrArray *list_by_name(const char *name) {
  g_autoptr(GArray) pids = procfs_list_processes();
  Listing listing = {pids, name, g_new0(Process *, pids->len)};
  parallel_for(pids->len, read_listing_entry, &listing);
  GPtrArray *processes = new_process_array();
  for (guint i = 0; i < pids->len; i++)
    if (listing.found[i]) g_ptr_array_add(processes, listing.found[i]);
  g_free(listing.found);
  return processes;
}

GPtrArray *processes_list(void) {
  return list_by_name(nullptr);
}

static void add_by_name(GPtrArray *selected, const char *name, GError **error) {
  GPtrArray *named = list_by_name(name);
  if (named->len == 0)
    fail(error, "no process is named '%s'; 'tine ps' lists those that run", name);
  g_ptr_array_extend_and_steal(selected, named);
}

static int compare_pids(const void *left, const void *right) {
  return (*(Process *const *)left)->pid - (*(Process *const *)right)->pid;
}

GPtrArray *processes_select(char *const *selectors, GError **error) {
  GPtrArray *selected = new_process_array();
  for (; *selectors; selectors++) {
    GError **first_error = error && !*error ? error : nullptr;
    if (text_is_digits(*selectors)) {
      Process *process = read_by_pid(*selectors, first_error);
      if (process) g_ptr_array_add(selected, process);
    } else {
      add_by_name(selected, *selectors, first_error);
    }
  }
  g_ptr_array_sort(selected, compare_pids);
  for (guint i = selected->len; i-- > 1;)
    if (compare_pids(&selected->pdata[i - 1], &selected->pdata[i]) == 0)
      g_ptr_array_remove_index(selected, i);
  return selected;
}

GPtrArray *processes_select_roots(char *const *selectors, GError **error) {
  g_autoptr(GPtrArray) matches = processes_select(selectors, error);
  // What is left of a server that has ended does not make its successor's name ambiguous.
  for (guint i = matches->len; i-- > 0 && matches->len > 1;)
    if (((Process *)matches->pdata[i])->state == PROCESS_ZOMBIE)
      g_ptr_array_remove_index(matches, i);

  g_autoptr(GHashTable) pids = g_hash_table_new(nullptr, nullptr);
  for (guint i = 0; i < matches->len; i++)
    g_hash_table_add(pids, GINT_TO_POINTER(((Process *)matches->pdata[i])->pid));
  GPtrArray *roots = new_process_array();
  for (guint i = 0; i < matches->len; i++)
    if (!g_hash_table_contains(pids, GINT_TO_POINTER(((Process *)matches->pdata[i])->parent_pid)))
      g_ptr_array_add(roots, g_steal_pointer(&matches->pdata[i]));
  return roots;
}

Process *process_select_one(const char *selector, GError **error) {
  g_autoptr(GPtrArray) roots = processes_select_roots((char *[]){(char *)selector, nullptr}, error);
  if (roots->len <= 1) return roots->len == 1 ? g_ptr_array_steal_index(roots, 0) : nullptr;
  g_autoptr(GString) pids = g_string_new(nullptr);
  for (guint i = 0; i < MIN(roots->len, (guint)MAX_PIDS_IN_MESSAGE); i++)
    g_string_append_printf(pids, " %d", ((Process *)roots->pdata[i])->pid);
  fail(error, "%u unrelated processes are named '%s'; give one pid:%s%s", roots->len, selector,
       pids->str, roots->len > MAX_PIDS_IN_MESSAGE ? " ..." : "");
  return nullptr;
}

void selection_error_mention_file(const char *selector, GError **error) {
  if (!text_is_digits(selector) && !g_file_test(selector, G_FILE_TEST_EXISTS))
    g_prefix_error(error, "there is no such file, and ");
}

Process *process_select_instead_of_file(const char *selector, GError **error) {
  Process *process = process_select_one(selector, error);
  if (!process) selection_error_mention_file(selector, error);
  return process;
}

GPtrArray *processes_take_descendants(GPtrArray *candidates, GHashTable *tree_pids) {
  GPtrArray *descendants = new_process_array();
  // Pids wrap around, so a child can be listed before its parent.
  for (bool has_added = true; has_added;) {
    has_added = false;
    for (guint i = 0; i < candidates->len; i++) {
      const Process *process = candidates->pdata[i];
      if (!process || process->pid == getpid() ||
          !g_hash_table_contains(tree_pids, GINT_TO_POINTER(process->parent_pid)))
        continue;
      g_hash_table_add(tree_pids, GINT_TO_POINTER(process->pid));
      g_ptr_array_add(descendants, g_steal_pointer(&candidates->pdata[i]));
      has_added = true;
    }
  }
  return descendants;
}

static GPtrArray *list_descendants(GHashTable *tree_pids) {
  g_autoptr(GPtrArray) all = processes_list();
  for (guint i = 0; i < all->len; i++)
    if (g_hash_table_contains(tree_pids, GINT_TO_POINTER(((Process *)all->pdata[i])->pid)))
      process_free(g_steal_pointer(&all->pdata[i]));
  return processes_take_descendants(all, tree_pids);
}

GPtrArray *processes_list_descendants(pid_t pid) {
  g_autoptr(GHashTable) tree_pids = g_hash_table_new(nullptr, nullptr);
  g_hash_table_add(tree_pids, GINT_TO_POINTER(pid));
  return list_descendants(tree_pids);
}

void processes_add_descendants(GPtrArray *processes) {
  g_autoptr(GHashTable) tree_pids = g_hash_table_new(nullptr, nullptr);
  for (guint i = 0; i < processes->len; i++)
    g_hash_table_add(tree_pids, GINT_TO_POINTER(((Process *)processes->pdata[i])->pid));
  g_ptr_array_extend_and_steal(processes, list_descendants(tree_pids));
}
