// A process's address space, labelled as a programmer thinks of it.
//
// Regions rise, do not overlap, and cover the mappings exactly. Each lies within one mapping, and
// the usage of a mapping's regions adds up to the kernel's for that mapping.
#pragma once

#include "cli/process/regions/objects.h"

typedef enum {
  REGION_CODE,         // .text
  REGION_CONSTANTS,    // .rodata
  REGION_DATA,         // .data
  REGION_BSS,          // .bss
  REGION_OBJECT_OTHER, // The rest of a loaded object, or all of it if its sections are unknown.
  REGION_HEAP,         // What malloc got from brk.
  REGION_MALLOC_ARENA, // What glibc's malloc mapped for threads.
  REGION_MALLOC_LARGE, // Blocks that malloc mapped singly.
  REGION_TINE_HEAP,
  REGION_TINE_TABLES,
  REGION_STACK,
  REGION_ANONYMOUS,
  REGION_SHARED_MEMORY,
  REGION_HUGETLB,
  REGION_FILE,
  REGION_RESERVED, // Inaccessible and empty: address space only.
  REGION_KERNEL,   // The vDSO and device memory.
  REGION_KIND_COUNT,
} RegionKind;

typedef struct {
  uint64_t start;
  uint64_t end;
  RegionKind kind;
  const char *label;      // "libc.so.6 .text", "malloc arena 2", "stack of thread 4711 (worker)"
  const char *section;    // Of the four kinds that are sections; else NULL.
  LoadedObject *object;   // Or NULL.
  pid_t thread;           // Of a stack; else 0.
  const Mapping *mapping; // The one it lies in.
  MemoryUsage usage;      // RSS, PSS, USS, swap, and hugetlb pages.
} Region;

typedef enum {
  DETAIL_MAPPINGS, // Opens no file. Loaded objects are mapped files, and their .bss is anonymous.
  DETAIL_SECTIONS,
} RegionDetail;

typedef struct {
  Target *target;
  GPtrArray *objects; // LoadedObject; empty at DETAIL_MAPPINGS.
  GArray *regions;    // Region
  GStringChunk *labels;
} AddressSpace;

// The region that holds an address, or NULL.
const Region *address_space_find(const AddressSpace *space, uint64_t address);

// Adds each region's usage to the entry for its kind.
void address_space_add_by_kind(const AddressSpace *space, MemoryUsage totals[REGION_KIND_COUNT]);

// "code", "malloc arena", "tine heap" and so on. These names are part of the JSON output.
const char *region_kind_get_name(RegionKind kind);
