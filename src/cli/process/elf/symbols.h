// The functions and variables that an ELF file defines, by name and by link-time address.
#pragma once

#include "cli/process/elf/elf_file.h"

typedef struct {
  const char *name; // As in the file, without any @version.
  const char *section;
  uint64_t address; // At link time; for a thread-local variable, its offset in the block.
  uint64_t size_bytes;
  unsigned char type; // STT_*
  bool is_local;
  bool is_old_version; // Kept for old programs; new ones link to another of this name.
} Symbol;

typedef struct {
  GArray *symbols; // Symbol, by rising address.
  bool complete;   // False if the file is stripped and has no debug file: exported symbols only.
  GStringChunk *names;
  uint64_t *max_end_addresses; // For each symbol, the furthest end of it and of all before it.
} SymbolTable;

// Reads the file's symbols, or its debug file's; see debug_file.h for `root` and `path`.
SymbolTable *symbol_table_read(const ElfFile *file, const char *root, const char *path,
                               GError **error);
void symbol_table_free(SymbolTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SymbolTable, symbol_table_free)

// The symbol that covers an address, or NULL. Of several, the innermost and most public.
const Symbol *symbol_table_find_by_address(const SymbolTable *table, uint64_t address);

// Pointers to the symbols of a name, the most public first. With `as_in_source`, the name is
// instead that of a C++ symbol ("app::cache") or of a function's static variable ("count.0").
GPtrArray *symbol_table_find_by_name(const SymbolTable *table, const char *name, bool as_in_source);

// The name as a programmer writes it: demangled, if it is C++.
char *symbol_demangle(const Symbol *symbol);

// "function", "variable", "thread-local variable", "indirect function" or "label".
const char *symbol_get_type_name(const Symbol *symbol);
