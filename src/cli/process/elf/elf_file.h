// An ELF file's sections and segments, through libelf.
//
// The file is read, never mapped: mapping it would share pages with the target, and lower its USS.
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdint.h>

typedef struct {
  const char *name;
  uint64_t address; // At link time.
  uint64_t size_bytes;
  uint64_t file_offset;
  uint64_t flags; // SHF_*
  uint32_t type;  // SHT_*
} Section;

typedef struct {
  int descriptor;
  Elf *elf;
  unsigned type;    // ET_*
  GArray *sections; // Section, by ELF index.
  GArray *segments; // GElf_Phdr
} ElfFile;

// Takes the descriptor, even on failure. `name` is for messages.
ElfFile *elf_file_from_descriptor(int descriptor, const char *name, GError **error);

// Refuses anything but a regular file.
ElfFile *elf_file_open(const char *path, GError **error);

void elf_file_close(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)

// Whether the section takes addresses in a running program. (.tbss only describes threads' data.)
bool section_is_loaded(const Section *section);

// The loaded section that holds a link-time address, or NULL.
const Section *elf_file_find_section(const ElfFile *file, uint64_t address);

// The first segment of a PT_* type, or NULL.
const GElf_Phdr *elf_file_find_segment(const ElfFile *file, uint32_t type);
