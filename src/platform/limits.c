#include "platform/limits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"
#include "platform/sandbox.h"

// Version 1 spells "no limit" as a number near 2^63.
constexpr uint64_t NO_LIMIT = (uint64_t)1 << 60;

struct group {
  const char *controller;
  int version;         // 0 if the process is in no group with this controller.
  size_t mount_length; // Zero unless its directory was found.
  char path[PATH_MAX]; // Within the hierarchy at first, then the group's directory.
};

static bool list_contains(const char *list, const char *name) {
  for (size_t length; *list; list += length + (list[length] == ',')) {
    length = strcspn(list, ",");
    if (length == strlen(name) && memcmp(list, name, length) == 0) return true;
  }
  return false;
}

// "4:memory:/path" for version 1, which takes precedence, or "0::/path" for version 2.
static bool read_membership(char *line, void *context) {
  struct group *group = context;
  strsep(&line, ":");
  const char *controllers = strsep(&line, ":");
  if (!line || (*controllers && !list_contains(controllers, group->controller))) return true;
  group->version = *controllers ? 1 : 2;
  snprintf(group->path, sizeof group->path, "%s", line);
  return group->version == 2;
}

static void unescape_octal(char *text) {
  char *out = text;
  for (; *text; text++) {
    bool escaped = text[0] == '\\' && strspn(text + 1, "01234567") >= 3;
    *out++ = (char)(escaped ? (text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0' : *text);
    if (escaped) text += 3;
  }
  *out = '\0';
}

// "ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE SUPER-OPTIONS"
static bool read_mount(char *line, void *context) {
  struct group *group = context;
  char *tail = strstr(line, " - ");
  if (!tail) return true;
  *tail = '\0';
  tail += strlen(" - ");
  const char *type = strsep(&tail, " ");
  strsep(&tail, " ");
  if (!tail || strcmp(type, group->version == 1 ? "cgroup" : "cgroup2") != 0 ||
      (group->version == 1 && !list_contains(tail, group->controller)))
    return true;
  for (int field = 0; field < 3; field++) strsep(&line, " ");
  char *root = strsep(&line, " "), *mount = strsep(&line, " ");
  if (!root || !mount) return true;
  unescape_octal(root);
  unescape_octal(mount);
  size_t root_length = strcmp(root, "/") == 0 ? 0 : strlen(root), mount_length = strlen(mount);
  if (strncmp(group->path, root, root_length) != 0 || !strchr("/", group->path[root_length]))
    return true;
  size_t rest_bytes = strlen(group->path + root_length) + 1;
  if (mount_length + rest_bytes > sizeof group->path) return true;
  memmove(group->path + mount_length, group->path + root_length, rest_bytes);
  memcpy(group->path, mount, mount_length);
  group->mount_length = mount_length;
  return false;
}

static void locate_cgroup(struct group *group) {
  group->mount_length = 0;
  group->version = 0;
  file_each_line("/proc/self/cgroup", read_membership, group);
  if (group->version) file_each_line("/proc/self/mountinfo", read_mount, group);
}

// A group's own directory or an ancestor's.
struct directory {
  const struct group *group;
  size_t length;
};

static void read_file(struct directory directory, const char *name, file_line_fn visit,
                      void *context) {
  static char path[PATH_MAX + NAME_MAX];
  snprintf(path, sizeof path, "%.*s/%s", (int)directory.length, directory.group->path, name);
  file_each_line(path, visit, context);
}

struct numbers {
  uint64_t first, second;
};

static bool parse_numbers(char *line, void *context) {
  struct numbers *numbers = context;
  if (*line < '0' || *line > '9') return false; // "max" or -1
  numbers->first = strtoull(line, &line, 10);
  numbers->second = strtoull(line, nullptr, 10);
  return false;
}

static struct numbers read_numbers(struct directory directory, const char *name) {
  struct numbers numbers = {UINT64_MAX, 0};
  read_file(directory, name, parse_numbers, &numbers);
  return numbers;
}

static size_t find_ancestors_minimum(struct group *group, size_t (*measure)(struct directory)) {
  locate_cgroup(group); // Every time, since a process can be moved to another group.
  size_t minimum = SIZE_MAX;
  if (!group->mount_length) return minimum;
  for (size_t length = strlen(group->path);; length--) {
    bool ends_directory = group->path[length] == '/' || group->path[length] == '\0';
    if (ends_directory) minimum = min_size(minimum, measure((struct directory){group, length}));
    if (length <= group->mount_length) return minimum;
  }
}

struct reclaimable {
  const char *prefix;
  uint64_t bytes;
};

// Shared memory is on the anonymous lists, so these are the pages that can be reclaimed.
static bool add_reclaimable(char *line, void *context) {
  struct reclaimable *reclaimable = context;
  const char *name = strsep(&line, " ");
  if (!line || strncmp(name, reclaimable->prefix, strlen(reclaimable->prefix)) != 0) return true;
  name += strlen(reclaimable->prefix);
  if (!strcmp(name, "active_file") || !strcmp(name, "inactive_file") ||
      !strcmp(name, "slab_reclaimable"))
    reclaimable->bytes += strtoull(line, nullptr, 10);
  return true;
}

static size_t read_memory_headroom(struct directory directory) {
  bool is_version_1 = directory.group->version == 1;
  uint64_t limit =
      read_numbers(directory, is_version_1 ? "memory.limit_in_bytes" : "memory.max").first;
  if (!is_version_1) limit = min_size(limit, read_numbers(directory, "memory.high").first);
  if (limit >= NO_LIMIT) return SIZE_MAX;
  uint64_t used =
      read_numbers(directory, is_version_1 ? "memory.usage_in_bytes" : "memory.current").first;
  struct reclaimable reclaimable = {is_version_1 ? "total_" : "", 0};
  read_file(directory, "memory.stat", add_reclaimable, &reclaimable);
  return used == UINT64_MAX
             ? limit
             : saturating_subtract(limit, saturating_subtract(used, reclaimable.bytes));
}

static size_t read_cpu_quota(struct directory directory) {
  bool is_version_1 = directory.group->version == 1;
  struct numbers quota = read_numbers(directory, is_version_1 ? "cpu.cfs_quota_us" : "cpu.max");
  if (quota.first >= NO_LIMIT) return SIZE_MAX;
  uint64_t period =
      is_version_1 ? read_numbers(directory, "cpu.cfs_period_us").first : quota.second;
  return period && period < NO_LIMIT ? divide_up(quota.first, period) : SIZE_MAX;
}

static struct group group;

size_t limits_get_memory_headroom_bytes(void) {
  group.controller = "memory";
  return find_ancestors_minimum(&group, read_memory_headroom);
}

static bool parse_memory_total(char *line, void *total_bytes) {
  *(size_t *)total_bytes = strtoull(line + strcspn(line, "0123456789"), nullptr, 10) * KIB;
  return false;
}

size_t limits_get_machine_memory_bytes(void) {
  static size_t total_bytes = SIZE_MAX;
  if (total_bytes == SIZE_MAX && sandbox_get_level() != SANDBOX_TIGHTENED)
    file_each_line("/proc/meminfo", parse_memory_total, &total_bytes);
  return total_bytes;
}

unsigned limits_get_cpu_count(void) {
  if (sandbox_get_level() == SANDBOX_TIGHTENED) return 1;
  cpu_set_t allowed;
  size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                     : CPU_SETSIZE;
  group.controller = "cpu";
  return (unsigned)clamp_size(find_ancestors_minimum(&group, read_cpu_quota), 1, count);
}
