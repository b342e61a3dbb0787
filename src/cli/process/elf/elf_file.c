#include "cli/process/elf/elf_file.h"

#include "cli/support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_range_in_file(uint64_t offset, uint64_t size, uint64_t file_bytes) {
  return size == 0 || (offset <= file_bytes && size <= file_bytes - offset);
}

// Each of these returns what is wrong, or NULL.
static const char *read_sections(ElfFile *file, const GElf_Ehdr *header, uint64_t file_bytes) {
  size_t count;
  size_t names_index;
  if (elf_getshdrnum(file->elf, &count) != 0) return elf_errmsg(-1);
  // libelf reports no sections at all when their table is cut off.
  if (count == 0) return header->e_shoff ? "its table of sections is cut off" : nullptr;
  if (elf_getshdrstrndx(file->elf, &names_index) != 0) return elf_errmsg(-1);
  for (size_t i = 0; i < count; i++) {
    GElf_Shdr entry;
    if (!gelf_getshdr(elf_getscn(file->elf, i), &entry)) return elf_errmsg(-1);
    Section section = {elf_strptr(file->elf, names_index, entry.sh_name),
                       entry.sh_addr,
                       entry.sh_size,
                       entry.sh_offset,
                       entry.sh_flags,
                       entry.sh_type};
    if (!section.name) return "its sections' names cannot be read";
    if (i > 0 && section.type != SHT_NOBITS &&
        !is_range_in_file(section.file_offset, section.size_bytes, file_bytes))
      return "a section lies beyond its end";
    g_array_append_val(file->sections, section);
  }
  return nullptr;
}

static const char *read_segments(ElfFile *file) {
  size_t count;
  if (elf_getphdrnum(file->elf, &count) != 0) return elf_errmsg(-1);
  for (size_t i = 0; i < count; i++) {
    GElf_Phdr segment;
    if (!gelf_getphdr(file->elf, (int)i, &segment)) return elf_errmsg(-1);
    g_array_append_val(file->segments, segment);
  }
  return nullptr;
}

static bool read_tables(ElfFile *file, const char *name, GError **error) {
  if (file->elf && elf_kind(file->elf) == ELF_K_AR)
    return fail(error, "%s is an archive; take an object file out of it with 'ar x'", name);
  char magic[SELFMAG];
  if (pread(file->descriptor, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
    return fail(error, "%s is not an ELF file; give an executable, library or object file", name);

  GElf_Ehdr header;
  struct stat status;
  const char *damage = "its header cannot be read";
  if (gelf_getehdr(file->elf, &header) && fstat(file->descriptor, &status) == 0) {
    file->type = header.e_type;
    damage = read_sections(file, &header, (uint64_t)status.st_size) ?: read_segments(file);
  }
  return !damage ||
         fail(error, "%s is a damaged ELF file: %s; rebuild or reinstall it", name, damage);
}

ElfFile *elf_file_from_descriptor(int descriptor, const char *name, GError **error) {
  elf_version(EV_CURRENT);
  ElfFile *file = g_new(ElfFile, 1);
  *file = (ElfFile){.descriptor = descriptor,
                    .elf = elf_begin(descriptor, ELF_C_READ, nullptr),
                    .sections = g_array_new(FALSE, FALSE, sizeof(Section)),
                    .segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr))};
  if (!read_tables(file, name, error)) g_clear_pointer(&file, elf_file_close);
  return file;
}

ElfFile *elf_file_open(const char *path, GError **error) {
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    fail(error, "%s is not a regular file; give an executable, library or object file", path);
    return nullptr;
  }
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor >= 0) return elf_file_from_descriptor(descriptor, path, error);
  fail(error, "cannot open %s: %s", path, g_strerror(errno));
  return nullptr;
}

void elf_file_close(ElfFile *file) {
  if (!file) return;
  elf_end(file->elf);
  close(file->descriptor);
  g_array_unref(file->sections);
  g_array_unref(file->segments);
  g_free(file);
}

bool section_is_loaded(const Section *section) {
  return (section->flags & SHF_ALLOC) && section->size_bytes > 0 &&
         !((section->flags & SHF_TLS) && section->type == SHT_NOBITS);
}

const Section *elf_file_find_section(const ElfFile *file, uint64_t address) {
  for (guint i = 0; i < file->sections->len; i++) {
    const Section *section = &g_array_index(file->sections, Section, i);
    if (section_is_loaded(section) && address - section->address < section->size_bytes)
      return section;
  }
  return nullptr;
}

const GElf_Phdr *elf_file_find_segment(const ElfFile *file, uint32_t type) {
  for (guint i = 0; i < file->segments->len; i++)
    if (g_array_index(file->segments, GElf_Phdr, i).p_type == type)
      return &g_array_index(file->segments, GElf_Phdr, i);
  return nullptr;
}
