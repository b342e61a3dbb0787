// The executable and the libraries that a process has loaded.
//
// An object's file is the very one that is mapped, even in a container or after an upgrade has
// replaced it. If that one cannot be opened, the object has none: another is never used instead.
#pragma once

#include "cli/process/elf/symbols.h"
#include "cli/process/procfs/target.h"

typedef struct {
  uint64_t start;
  uint64_t end;
  const Mapping *code; // Its first executable mapping, which has its path.
  const char *name;    // The last part of the path.
  uint64_t load_bias;  // A run-time address minus its link-time address.
  bool is_executable;  // The program itself.
  ElfFile *file;       // NULL if unavailable.
  char *root;          // Where the process's file system can be seen.
  bool symbols_tried;
  SymbolTable *symbols;
} LoadedObject;

// LoadedObject pointers, by rising address.
GPtrArray *objects_read(const Target *target);

// The object whose image holds the address, or NULL.
LoadedObject *objects_find(const GPtrArray *objects, uint64_t address);

// Reads the symbols on first use. NULL if they are unavailable.
const SymbolTable *object_get_symbols(LoadedObject *object);
