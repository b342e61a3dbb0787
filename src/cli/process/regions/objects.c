#include "cli/process/regions/objects.h"

#include "cli/support/ranges.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

// Only inodes are compared: overlayfs and btrfs show one device in maps and another in stat.
static bool is_mapped_file(const char *path, const Mapping *mapping) {
  struct stat file;
  return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_ino == mapping->inode;
}

static ElfFile *open_mapped_file(const LoadedObject *object, pid_t pid, const char *program) {
  const Mapping *code = object->code;
  // This link is the mapped file for certain, but only root may follow it.
  g_autofree char *link =
      g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, code->start, code->end);
  ElfFile *file = elf_file_open(link, nullptr);
  g_autofree char *under_root = g_strconcat(object->root, code->path, nullptr);
  const char *paths[] = {program, under_root, code->path};
  for (size_t i = 0; i < G_N_ELEMENTS(paths) && !file; i++)
    if (is_mapped_file(paths[i], code)) file = elf_file_open(paths[i], nullptr);
  return file;
}

// Fails if no executable segment explains the mapping.
static bool compute_range_from_segments(LoadedObject *object, uint64_t page_bytes) {
  const Mapping *code = object->code;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  bool has_load_bias = false;
  for (guint i = 0; i < object->file->segments->len; i++) {
    const GElf_Phdr *segment = &g_array_index(object->file->segments, GElf_Phdr, i);
    if (segment->p_type != PT_LOAD) continue;
    lowest = MIN(lowest, segment->p_vaddr);
    highest = MAX(highest, segment->p_vaddr + segment->p_memsz);
    if (has_load_bias || !(segment->p_flags & PF_X) ||
        code->file_offset < (segment->p_offset & -page_bytes) ||
        code->file_offset >= segment->p_offset + segment->p_filesz)
      continue;
    object->load_bias = code->start - code->file_offset - (segment->p_vaddr - segment->p_offset);
    has_load_bias = true;
  }
  object->start = (object->load_bias + lowest) & -page_bytes;
  object->end = (object->load_bias + highest + page_bytes - 1) & -page_bytes;
  return has_load_bias && object->start <= code->start && code->start < object->end;
}

// Without its file, an object is the run of that file's mappings around its code.
static void compute_range_from_mappings(LoadedObject *object, const GArray *mappings) {
  const Mapping *lowest = (const Mapping *)mappings->data;
  const Mapping *first = object->code;
  const Mapping *last = object->code;
  while (first > lowest && first[-1].inode == first->inode) first--;
  while (last + 1 < lowest + mappings->len && last[1].inode == last->inode) last++;
  object->start = first->start;
  object->end = last->end;
}

static void object_free(void *pointer) {
  LoadedObject *object = pointer;
  symbol_table_free(object->symbols);
  elf_file_close(object->file);
  g_free(object->root);
  g_free(object);
}

// Each object keeps its file open, and the usual soft limit is 1,024.
static void raise_open_file_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

GPtrArray *objects_read(const Target *target) {
  raise_open_file_limit();
  GPtrArray *objects = g_ptr_array_new_with_free_func(object_free);
  g_autofree char *program = g_strdup_printf("/proc/%d/exe", target->memory_pid);
  uint64_t previous_end = 0;
  for (guint i = 0; i < target->mappings->len; i++) {
    const Mapping *mapping = &g_array_index(target->mappings, Mapping, i);
    if (!g_str_has_suffix(mapping->permissions, "xp") || mapping->path[0] != '/' ||
        mapping->is_device || mapping->start < previous_end)
      continue;
    LoadedObject *object = g_new(LoadedObject, 1);
    *object = (LoadedObject){.code = mapping,
                             .name = basename(mapping->path),
                             .is_executable = is_mapped_file(program, mapping),
                             .root = g_strdup_printf("/proc/%d/root", target->memory_pid)};
    object->file = open_mapped_file(object, target->memory_pid, program);
    if (object->file && !compute_range_from_segments(object, target->page_bytes))
      g_clear_pointer(&object->file, elf_file_close);
    if (!object->file) compute_range_from_mappings(object, target->mappings);
    object->start = MAX(object->start, previous_end);
    previous_end = object->end;
    g_ptr_array_add(objects, object);
  }
  return objects;
}

static int compare_to_object(const void *address, const void *object) {
  return compare_to_range(address, *(LoadedObject *const *)object);
}

LoadedObject *objects_find(const GPtrArray *objects, uint64_t address) {
  if (objects->len == 0) return nullptr;
  LoadedObject **found =
      bsearch(&address, objects->pdata, objects->len, sizeof *found, compare_to_object);
  return found ? *found : nullptr;
}

const SymbolTable *object_get_symbols(LoadedObject *object) {
  if (object->file && !object->symbols_tried)
    object->symbols = symbol_table_read(object->file, object->root, object->code->path, nullptr);
  object->symbols_tried = true;
  return object->symbols;
}
