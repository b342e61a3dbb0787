// What is at an address of a process: its region, section and symbol, and the state of its page.
#pragma once

#include "cli/process/regions/region.h"
#include "cli/support/record.h"

typedef enum : uint8_t {
  SYMBOLS_NOT_APPLICABLE, // The address is in no loaded object.
  SYMBOLS_COMPLETE,
  SYMBOLS_EXPORTED_ONLY,
  SYMBOLS_UNAVAILABLE,
} SymbolCoverage;

// All text but `symbol` is borrowed from the address space.
typedef struct {
  OptionalAddress address, link_address, physical_address;
  const char *region, *kind, *permissions, *path, *section;
  char *symbol;
  const char *symbol_type;
  OptionalCount symbol_offset_bytes, symbol_size_bytes;
  SymbolCoverage coverage;
  OptionalBool is_resident, is_swapped, is_shared;
} Location;

// An empty array of Location, which owns its elements.
GArray *locations_new(void);
void locations_add_address(GArray *locations, const AddressSpace *space, uint64_t address);

// Adds every location of `query`, which is a symbol name or an address. Fails if there is none.
[[nodiscard]] bool locations_add_query(GArray *locations, const AddressSpace *space,
                                       const char *query, GError **error);
