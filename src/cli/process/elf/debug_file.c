#include "cli/process/elf/debug_file.h"

#include "cli/support/text.h"

#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

char *elf_file_get_build_id(const ElfFile *file) {
  const void *bytes;
  ssize_t length = dwelf_elf_gnu_build_id(file->elf, &bytes);
  return length > 0 ? text_format_hexadecimal(bytes, (size_t)length) : nullptr;
}

static uint32_t compute_crc32(const ElfFile *file) {
  unsigned char buffer[1 << 16];
  uLong checksum = 0;
  ssize_t count;
  for (off_t offset = 0; (count = pread(file->descriptor, buffer, sizeof buffer, offset)) > 0;
       offset += count)
    checksum = crc32(checksum, buffer, (uInt)count);
  return (uint32_t)checksum;
}

static ElfFile *open_if_matching(const char *root, const char *path, const char *build_id,
                                 uint32_t checksum) {
  g_autofree char *full_path = g_strconcat(root, path, nullptr);
  g_autoptr(ElfFile) candidate = elf_file_open(full_path, nullptr);
  if (!candidate) return nullptr;
  g_autofree char *candidate_id = elf_file_get_build_id(candidate);
  bool matches =
      build_id ? g_strcmp0(build_id, candidate_id) == 0 : compute_crc32(candidate) == checksum;
  return matches ? g_steal_pointer(&candidate) : nullptr;
}

ElfFile *debug_file_open(const ElfFile *file, const char *root, const char *path) {
  g_autofree char *build_id = elf_file_get_build_id(file);
  g_autofree char *directory = g_path_get_dirname(path);
  GElf_Word checksum = 0;
  const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);

  // gdb's search paths.
  g_autoptr(GPtrArray) candidate_paths = g_ptr_array_new_with_free_func(g_free);
  if (build_id)
    g_ptr_array_add(candidate_paths, g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug",
                                                     build_id, build_id + 2));
  if (link) {
    g_ptr_array_add(candidate_paths, g_build_filename(directory, link, nullptr));
    g_ptr_array_add(candidate_paths, g_build_filename(directory, ".debug", link, nullptr));
    g_ptr_array_add(candidate_paths, g_build_filename("/usr/lib/debug", directory, link, nullptr));
  }

  ElfFile *found = nullptr;
  for (guint i = 0; i < candidate_paths->len && !found; i++) {
    found = open_if_matching(root, candidate_paths->pdata[i], build_id, checksum);
    if (!found && *root)
      found = open_if_matching("", candidate_paths->pdata[i], build_id, checksum);
  }
  return found;
}
