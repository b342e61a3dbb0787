#include "cli/process/procfs/smaps.h"

#include "cli/process/procfs/procfs.h"
#include "cli/support/ranges.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

static const char deleted_suffix[] = " (deleted)";

static const ProcfsField usage_fields[] = {
    {"Rss", offsetof(MemoryUsage, rss_bytes)},
    {"Pss", offsetof(MemoryUsage, pss_bytes)},
    {"Private_Clean", offsetof(MemoryUsage, uss_bytes)},
    {"Private_Dirty", offsetof(MemoryUsage, uss_bytes)},
    {"Anonymous", offsetof(MemoryUsage, anonymous_bytes)},
    {"Pss_Anon", offsetof(MemoryUsage, pss_anon_bytes)},
    {"Pss_File", offsetof(MemoryUsage, pss_file_bytes)},
    {"Pss_Shmem", offsetof(MemoryUsage, pss_shmem_bytes)},
    {"Swap", offsetof(MemoryUsage, swap_bytes)},
    {"SwapPss", offsetof(MemoryUsage, swap_pss_bytes)},
    {"AnonHugePages", offsetof(MemoryUsage, transparent_huge_bytes)},
    {"ShmemPmdMapped", offsetof(MemoryUsage, transparent_huge_bytes)},
    {"FilePmdMapped", offsetof(MemoryUsage, transparent_huge_bytes)},
    {"Private_Hugetlb", offsetof(MemoryUsage, private_hugetlb_bytes)},
    {"Shared_Hugetlb", offsetof(MemoryUsage, shared_hugetlb_bytes)},
    {nullptr, 0},
};

void memory_usage_add(MemoryUsage *total, const MemoryUsage *usage) {
  for (size_t offset = 0; offset < offsetof(MemoryUsage, missing_fields);
       offset += sizeof(uint64_t))
    *(uint64_t *)((char *)total + offset) += *(const uint64_t *)((const char *)usage + offset);
  total->missing_fields |= usage->missing_fields;
}

// Reads a number and the separator after it.
static bool parse_number(const char **text, int base, char separator, uint64_t *number) {
  if (!g_ascii_isxdigit(**text)) return false;
  char *end;
  *number = strtoull(*text, &end, base);
  *text = *end == separator ? end + 1 : end;
  return *end == separator;
}

static void set_path(Mapping *mapping, const char *start, const char *end) {
  GString *path = g_string_new_len(start, end - start);
  // The kernel escapes the line feed, and nothing else.
  g_string_replace(path, "\\012", "\n", 0);
  mapping->deleted = g_str_has_suffix(path->str, deleted_suffix);
  if (mapping->deleted) g_string_truncate(path, path->len - strlen(deleted_suffix));
  mapping->path = g_string_free(path, FALSE);
}

// "start-end perms offset major:minor inode   path"
static bool parse_header(const char *line, const char *end, Mapping *mapping) {
  const size_t permissions_length = sizeof mapping->permissions - 1;
  uint64_t major_number;
  uint64_t minor_number;
  if (!parse_number(&line, 16, '-', &mapping->start) ||
      !parse_number(&line, 16, ' ', &mapping->end) || mapping->end <= mapping->start ||
      (size_t)(end - line) <= permissions_length)
    return false;
  memcpy(mapping->permissions, line, permissions_length);
  line += permissions_length + 1;
  if (!parse_number(&line, 16, ' ', &mapping->file_offset) ||
      !parse_number(&line, 16, ':', &major_number) || !parse_number(&line, 16, ' ', &minor_number))
    return false;
  mapping->device = makedev(major_number, minor_number);
  parse_number(&line, 10, ' ', &mapping->inode);
  set_path(mapping, line + strspn(line, " "), end);
  return true;
}

static bool has_flag(const char *line, const char *end, const char *spaced_flag) {
  return memmem(line, end - line, spaced_flag, strlen(spaced_flag)) != nullptr;
}

static void parse_flags(const char *line, const char *end, Mapping *mapping) {
  mapping->is_device = has_flag(line, end, " io ") || has_flag(line, end, " pf ");
  mapping->is_hugetlb = has_flag(line, end, " ht ");
  mapping->no_reserve = has_flag(line, end, " nr ");
  mapping->no_huge_page = has_flag(line, end, " nh ");
}

static void mapping_clear(void *mapping) {
  g_free(((Mapping *)mapping)->path);
}

// The file is read in pieces, and a mapping that grew in between is listed again: keep the newer.
static Mapping *append_mapping(GArray *mappings, const Mapping *mapping) {
  while (mappings->len && g_array_index(mappings, Mapping, mappings->len - 1).end > mapping->start)
    g_array_set_size(mappings, mappings->len - 1);
  g_array_append_vals(mappings, mapping, 1);
  return &g_array_index(mappings, Mapping, mappings->len - 1);
}

static GArray *new_mappings(void) {
  GArray *mappings = g_array_new(FALSE, FALSE, sizeof(Mapping));
  g_array_set_clear_func(mappings, mapping_clear);
  return mappings;
}

static void parse_lines(const char *text, void *context) {
  GArray *mappings = context;
  Mapping *current = mappings->len ? &g_array_index(mappings, Mapping, mappings->len - 1) : nullptr;
  while (*text) {
    const char *end = strchrnul(text, '\n');
    Mapping mapping = {.usage.missing_fields = UINT64_MAX};
    if (!g_ascii_isupper(*text) && parse_header(text, end, &mapping))
      current = append_mapping(mappings, &mapping);
    else if (current && strncmp(text, "VmFlags:", strlen("VmFlags:")) == 0)
      parse_flags(text, end, current);
    else if (current)
      fields_parse_line(text, usage_fields, &current->usage, &current->usage.missing_fields);
    text = *end ? end + 1 : end;
  }
}

GArray *smaps_parse(const char *text) {
  GArray *mappings = new_mappings();
  parse_lines(text, mappings);
  return mappings;
}

// Only the file system can tell a deleted file from one whose name ends in " (deleted)".
static void restore_literal_suffix(pid_t pid, Mapping *mapping) {
  g_autofree char *name = g_strconcat(mapping->path, deleted_suffix, nullptr);
  g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, name);
  struct stat file;
  if (stat(path, &file) != 0 || file.st_ino != mapping->inode) return;
  g_free(mapping->path);
  mapping->path = g_steal_pointer(&name);
  mapping->deleted = false;
}

GArray *smaps_read(pid_t pid, GError **error) {
  g_autoptr(GArray) mappings = new_mappings();
  if (!procfs_read_lines(pid, "smaps", parse_lines, mappings, error)) return nullptr;
  for (guint i = 0; i < mappings->len; i++) {
    Mapping *mapping = &g_array_index(mappings, Mapping, i);
    if (mapping->deleted) restore_literal_suffix(pid, mapping);
  }
  return g_steal_pointer(&mappings);
}

MemoryUsage smaps_rollup_parse(const char *text) {
  MemoryUsage usage = {};
  usage.missing_fields = fields_parse(text, usage_fields, &usage);
  return usage;
}

bool smaps_rollup_read(pid_t pid, MemoryUsage *usage, GError **error) {
  g_autofree char *text = procfs_read(pid, "smaps_rollup", nullptr, error);
  if (text) *usage = smaps_rollup_parse(text);
  return text != nullptr;
}

const Mapping *mappings_find(const GArray *mappings, uint64_t address) {
  return ranges_find(mappings, address);
}
