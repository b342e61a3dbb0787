// The sections and the largest symbols of an ELF file.
#pragma once

#include "cli/process/elf/symbols.h"
#include "cli/support/record.h"

typedef struct {
  const char *name;
  OptionalAddress address;
  uint64_t size_bytes, file_bytes;
  const char *content; // "code", "constants", "not loaded", ...
} SectionSummary;

typedef struct {
  char *name;
  const char *type, *section;
  OptionalAddress address;
  uint64_t size_bytes;
} SymbolSummary;

typedef struct {
  ElfFile *file;
  SymbolTable *symbol_table;
  GArray *sections; // SectionSummary
  GArray *symbols;  // SymbolSummary, largest first, without aliases.
  uint64_t loaded_bytes, file_bytes;
} ElfSummary;

ElfSummary *elf_summary_read(const char *path, size_t max_symbols, GError **error);
void elf_summary_free(ElfSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfSummary, elf_summary_free)
