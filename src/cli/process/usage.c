#include "cli/process/usage.h"

#include "cli/process/procfs/cgroup.h"
#include "cli/support/parallel.h"

#include <pwd.h>

// A lookup may go over the network, so each uid is looked up once.
static const char *get_user_name(const Process *process) {
  static GHashTable *names;
  static GMutex lock; // Guards `names`, and the result of getpwuid.
  if (!process->has_counters) return nullptr;
  [[maybe_unused]] g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
  if (!names) names = g_hash_table_new(nullptr, nullptr);
  uid_t uid = (uid_t)process->counters.uid;
  char *name = g_hash_table_lookup(names, GUINT_TO_POINTER(uid));
  if (name) return name;
  const struct passwd *entry = getpwuid(uid);
  name = entry ? g_strdup(entry->pw_name) : g_strdup_printf("%u", uid);
  g_hash_table_insert(names, GUINT_TO_POINTER(uid), name);
  return name;
}

ProcessUsage process_usage_get(const Process *process) {
  bool has_usage = process->state == PROCESS_LIVE;
  bool has_counters = has_usage || (process->state == PROCESS_DENIED && process->has_counters);
  const ProcessCounters *counters =
      has_counters ? &process->counters : &(ProcessCounters){.missing_fields = UINT64_MAX};
  const MemoryUsage *usage =
      has_usage ? &process->usage : &(MemoryUsage){.missing_fields = UINT64_MAX};
  return (ProcessUsage){
      .pid = process->pid,
      .parent_pid = process->parent_pid,
      .name = process->name,
      .user = get_user_name(process),
      .state = process->state,
      .status = process_state_get_name(process->state),
      .vss_bytes = PROCFS_GET(counters, vss_bytes),
      .rss_bytes = PROCFS_GET(counters, rss_bytes),
      .peak_rss_bytes = PROCFS_GET(counters, peak_rss_bytes),
      .pss_bytes = PROCFS_GET(usage, pss_bytes),
      .uss_bytes = PROCFS_GET(usage, uss_bytes),
      .swap_bytes = PROCFS_GET(counters, swap_bytes),
      .swap_pss_bytes = PROCFS_GET(usage, swap_pss_bytes),
      .anon_bytes = PROCFS_GET(counters, anon_bytes),
      .file_bytes = PROCFS_GET(counters, file_bytes),
      .shmem_bytes = PROCFS_GET(counters, shmem_bytes),
      .hugetlb_bytes = make_count_if(has_counters, counters->hugetlb_bytes),
      .command = has_counters ? process_read_command(process) : nullptr,
  };
}

void process_usage_clear(ProcessUsage *usage) {
  g_free(usage->command);
  g_free(usage->cgroup);
}

typedef struct {
  const GPtrArray *processes;
  GArray *usages;
} UsageJobs;

static void read_usage_job(size_t index, void *context) {
  const UsageJobs *jobs = context;
  Process *process = jobs->processes->pdata[index];
  bool has_memory = process_read_usage(process) || process->state == PROCESS_DENIED;
  ProcessUsage *usage = &g_array_index(jobs->usages, ProcessUsage, index);
  *usage = process_usage_get(process);
  usage->cgroup = has_memory ? cgroup_read_path(process->memory_pid) : nullptr;
}

GArray *process_usages_read(const GPtrArray *processes) {
  GArray *usages = records_new(sizeof(ProcessUsage), (GDestroyNotify)process_usage_clear);
  g_array_set_size(usages, processes->len);
  parallel_for(processes->len, read_usage_job, &(UsageJobs){processes, usages});
  return usages;
}

void process_usages_order_as_tree(GArray *usages) {
  g_autofree ProcessUsage *unordered = g_memdup2(usages->data, usages->len * sizeof *unordered);
  g_autoptr(GHashTable) nodes = g_hash_table_new(nullptr, nullptr);
  for (size_t i = 0; i < usages->len; i++)
    g_hash_table_insert(nodes, GINT_TO_POINTER(unordered[i].pid), g_node_new(&unordered[i]));
  GNode *root = g_node_new(nullptr);
  for (size_t i = usages->len; i-- > 0;) {
    GNode *node = g_hash_table_lookup(nodes, GINT_TO_POINTER(unordered[i].pid));
    GNode *parent = g_hash_table_lookup(nodes, GINT_TO_POINTER(unordered[i].parent_pid));
    // A pid that is reused during the listing can make a process look like its own ancestor.
    g_node_prepend(parent && g_node_get_root(parent) != node ? parent : root, node);
  }

  size_t index = 0;
  for (GNode *node = root->children; node;) {
    ProcessUsage *usage = node->data;
    usage->depth = (int)g_node_depth(node) - 2;
    g_array_index(usages, ProcessUsage, index++) = *usage;
    GNode *next = node->children;
    for (; !next && node; node = node->parent) next = node->next;
    node = next;
  }
  g_node_destroy(root);
}

UsageTotal usage_total_compute(const GPtrArray *processes) {
  MemoryUsage sum = {};
  bool is_known = false;
  int unreadable_count = 0;
  for (guint i = 0; i < processes->len; i++) {
    const Process *process = processes->pdata[i];
    if (process->state == PROCESS_LIVE) memory_usage_add(&sum, &process->usage);
    is_known |= process->state == PROCESS_LIVE;
    unreadable_count += process->state == PROCESS_DENIED || process->state == PROCESS_GONE;
  }
  if (!is_known) sum.missing_fields = UINT64_MAX;
  return (UsageTotal){
      .process_count = (int)processes->len,
      .unreadable_count = unreadable_count,
      .is_partial = unreadable_count > 0,
      .pss_bytes = PROCFS_GET(&sum, pss_bytes),
      .uss_bytes = PROCFS_GET(&sum, uss_bytes),
      .swap_bytes = PROCFS_GET(&sum, swap_pss_bytes),
      .private_hugetlb_bytes = make_count_if(is_known, sum.private_hugetlb_bytes),
      .rss_sum_bytes = PROCFS_GET(&sum, rss_bytes),
      .pss_anon_bytes = PROCFS_GET(&sum, pss_anon_bytes),
      .pss_file_bytes = PROCFS_GET(&sum, pss_file_bytes),
      .pss_shmem_bytes = PROCFS_GET(&sum, pss_shmem_bytes),
  };
}

CgroupUsage cgroup_usage_read(const char *path) {
  CgroupMemory memory;
  if (path[0] != '/' || !cgroup_read_memory(path, &memory)) return (CgroupUsage){};
  return (CgroupUsage){
      .charged_bytes = make_count(memory.charged_bytes),
      .limit_bytes = make_count_if(memory.limit_bytes > 0, memory.limit_bytes),
      .anon_bytes = make_count(memory.anon_bytes),
      .shmem_bytes = make_count(memory.shmem_bytes),
      .file_cache_bytes = make_count(memory.file_cache_bytes),
      .reclaimable_slab_bytes = make_count_if(memory.has_slab, memory.reclaimable_slab_bytes),
  };
}

static char *read_group_name(const Process *process, Grouping grouping) {
  if (process->state == PROCESS_KERNEL_THREAD) return g_strdup("[kernel threads]");
  if (grouping == GROUP_BY_PROGRAM) return g_strdup(process->name);
  char *name = grouping == GROUP_BY_USER ? g_strdup(get_user_name(process))
                                         : cgroup_read_path(process->memory_pid);
  return name ?: g_strdup("[unknown]");
}

static void clear_group(void *group) {
  g_free(((ProcessGroup *)group)->name);
}

GArray *process_groups_compute(const GPtrArray *processes, Grouping grouping) {
  g_autoptr(GHashTable) members_by_name =
      g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_ptr_array_unref);
  GArray *groups = records_new(sizeof(ProcessGroup), clear_group);
  for (guint i = 0; i < processes->len; i++) {
    g_autofree char *name = read_group_name(processes->pdata[i], grouping);
    GPtrArray *members = g_hash_table_lookup(members_by_name, name);
    if (!members) {
      g_hash_table_insert(members_by_name, name, members = g_ptr_array_new());
      g_array_append_vals(groups, &(ProcessGroup){.name = g_steal_pointer(&name)}, 1);
    }
    g_ptr_array_add(members, processes->pdata[i]);
  }
  RECORDS_EACH(ProcessGroup, group, groups) {
    group->total = usage_total_compute(g_hash_table_lookup(members_by_name, group->name));
    if (grouping == GROUP_BY_CGROUP) group->cgroup = cgroup_usage_read(group->name);
  }
  return groups;
}
