// Names for the addresses in a dump, from the symbols of the files that the process had
// loaded.
//
// A file is used only if its build id is the one in the dump, so a name is never a wrong one.
#pragma once

#include "cli/heap_dump/dump.h"
#include "cli/process/elf/symbols.h"

typedef struct Symbolizer Symbolizer;

// Files are looked for under `root`, and then on this machine. With NULL, none is opened.
Symbolizer *symbolizer_new(const Dump *dump, const char *root);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

typedef struct {
  const DumpModule *module; // Or NULL.
  const Symbol *symbol;     // Or NULL.
  const char *file_name;    // Without its directory, or NULL.
  uint64_t file_start;      // The address from which offsets in that file count.
} CodeLocation;

CodeLocation symbolizer_resolve(Symbolizer *symbolizer, uint64_t address);

// "cache", "libguile.so+0x1f08" or "0x7f12a000".
char *code_location_format(CodeLocation location, uint64_t address);

// Reads what a file that was mapped at the address holds now. Returns how many bytes it got.
size_t symbolizer_read_mapped(const Symbolizer *symbolizer, uint64_t address, void *buffer,
                              size_t size_bytes);

// The paths of the modules whose symbols were needed and could not be read.
const GPtrArray *symbolizer_get_missing_files(const Symbolizer *symbolizer);
