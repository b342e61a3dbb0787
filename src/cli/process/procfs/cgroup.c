#include "cli/process/procfs/cgroup.h"

#include "cli/process/procfs/fields.h"
#include "cli/process/procfs/procfs.h"
#include "support/basics.h"

#include <string.h>
#include <unistd.h>

static const char cgroup_mount_marker[] = " - cgroup";

// Version 1 writes "no limit" as a number just below 2^63.
static constexpr uint64_t unlimited_bytes = UINT64_C(1) << 62;

typedef struct {
  const char *charge_file;
  const char *limit_file;
  ProcfsField statistics[5];
  bool has_slab;
} Version;

static const Version version_1 = {
    "memory.usage_in_bytes",
    "memory.limit_in_bytes",
    {{"total_rss", offsetof(CgroupMemory, anon_bytes)},
     {"total_cache", offsetof(CgroupMemory, file_cache_bytes)},
     {"total_shmem", offsetof(CgroupMemory, shmem_bytes)}},
    false,
};

static const Version version_2 = {
    "memory.current",
    "memory.max",
    {{"anon", offsetof(CgroupMemory, anon_bytes)},
     {"file", offsetof(CgroupMemory, file_cache_bytes)},
     {"shmem", offsetof(CgroupMemory, shmem_bytes)},
     {"slab_reclaimable", offsetof(CgroupMemory, reclaimable_slab_bytes)}},
    true,
};

static bool has_memory_controller(const char *comma_separated) {
  g_auto(GStrv) names = g_strsplit(comma_separated, ",", -1);
  return g_strv_contains((const char *const *)names, "memory");
}

char *cgroup_parse_path(const char *text) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  char *path = nullptr;
  for (char **line = lines; *line; line++) {
    g_auto(GStrv) parts = g_strsplit(*line, ":", 3); // id:controllers:path
    if (g_strv_length(parts) < 3) continue;
    // On a machine with both versions, the one that names the controller has it.
    if (has_memory_controller(parts[1]) || (!path && !*parts[1])) {
      g_free(path);
      path = g_strdup(parts[2]);
    }
  }
  return path;
}

char *cgroup_read_path(pid_t pid) {
  g_autofree char *text = procfs_read(pid, "cgroup", nullptr, nullptr);
  return text ? cgroup_parse_path(text) : nullptr;
}

static char *read_file(const char *directory, const char *name) {
  g_autofree char *path = g_build_filename(directory, name, nullptr);
  char *text = nullptr;
  g_file_get_contents(path, &text, nullptr, nullptr);
  return text;
}

// Zero for a missing file, and for "max".
static uint64_t read_number(const char *directory, const char *name) {
  g_autofree char *text = read_file(directory, name);
  return text ? g_ascii_strtoull(text, nullptr, 10) : 0;
}

static bool read_charge(const Version *version, const char *directory, CgroupMemory *memory) {
  g_autofree char *statistics = read_file(directory, "memory.stat");
  *memory = (CgroupMemory){.charged_bytes = read_number(directory, version->charge_file),
                           .has_slab = version->has_slab};
  if (!statistics) return false;
  fields_parse(statistics, version->statistics, memory);
  memory->file_cache_bytes = saturating_subtract(memory->file_cache_bytes, memory->shmem_bytes);
  // The root group of version 2 has statistics but no charge.
  return memory->charged_bytes > 0;
}

static bool read_group(const Version *version, const char *mount_point, const char *relative_path,
                       CgroupMemory *memory) {
  g_autofree char *directory = g_strconcat(mount_point, relative_path, nullptr);
  if (!read_charge(version, directory, memory)) return false;
  for (char *end = strchr(directory, '\0'); end && end >= directory + strlen(mount_point);
       end = strrchr(directory, '/')) {
    *end = '\0';
    uint64_t limit_bytes = read_number(directory, version->limit_file);
    if (limit_bytes == 0 || limit_bytes >= (memory->limit_bytes ?: unlimited_bytes)) continue;
    CgroupMemory limited;
    read_charge(version, directory, &limited);
    memory->limit_bytes = limit_bytes;
    memory->unreclaimable_bytes = saturating_subtract(
        limited.charged_bytes, limited.file_cache_bytes + limited.reclaimable_slab_bytes);
  }
  return true;
}

// A line is "id parent device root mount-point options... - type source super-options".
static bool read_through_mount(const char *line, const char *path, CgroupMemory *memory) {
  const char *separator = strstr(line, cgroup_mount_marker);
  if (!separator) return false;
  g_auto(GStrv) mount = g_strsplit(line, " ", 6);
  g_auto(GStrv) file_system = g_strsplit(separator + strlen(" - "), " ", 3);
  if (g_strv_length(mount) < 6 || g_strv_length(file_system) < 3) return false;
  bool is_version_2 = g_str_equal(file_system[0], "cgroup2");
  if (!is_version_2 && !has_memory_controller(file_system[2])) return false;

  g_autofree char *root = g_strcompress(mount[3]);
  g_autofree char *mount_point = g_strcompress(mount[4]);
  size_t root_length = g_str_equal(root, "/") ? 0 : strlen(root);
  if (strncmp(path, root, root_length) != 0 || (path[root_length] && path[root_length] != '/'))
    return false;
  return read_group(is_version_2 ? &version_2 : &version_1, mount_point, path + root_length,
                    memory);
}

bool cgroup_read_memory_in(const char *mountinfo, const char *path, CgroupMemory *memory) {
  g_auto(GStrv) lines = g_strsplit(mountinfo, "\n", -1);
  for (char **line = lines; *line; line++)
    if (read_through_mount(*line, path, memory)) return true;
  return false;
}

static char *read_cgroup_mounts(void) {
  g_autofree char *mountinfo = procfs_read(getpid(), "mountinfo", nullptr, nullptr);
  GString *mounts = g_string_new(nullptr);
  for (char *rest = mountinfo, *line; (line = strsep(&rest, "\n"));)
    if (strstr(line, cgroup_mount_marker)) g_string_append_printf(mounts, "%s\n", line);
  return g_string_free(mounts, FALSE);
}

bool cgroup_read_memory(const char *path, CgroupMemory *memory) {
  // Read once: a host with many cgroups has as many mounts.
  static char *mounts;
  if (!mounts) mounts = read_cgroup_mounts();
  return cgroup_read_memory_in(mounts, path, memory);
}
