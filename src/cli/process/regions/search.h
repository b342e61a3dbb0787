// Searching a process's memory for bytes, without faulting any of it in.
//
// Resident pages are read from the process, and the rest of a loaded object from its file. Nothing
// else is read. A match may cross pages and mappings, and matches may overlap.
#pragma once

#include "cli/process/regions/address_space.h"

typedef struct {
  GArray *addresses;    // uint64_t: the lowest matches, in order.
  uint64_t match_count; // Of all matches.
  uint64_t searched_bytes;
  uint64_t swapped_bytes;    // Not searched.
  uint64_t absent_bytes;     // Likewise: files and shared memory that this process has not touched.
  uint64_t unreadable_bytes; // Likewise: resident, but unmapped since, or kept from all readers.
} SearchResult;

// The caller frees `addresses`.
SearchResult search_memory(const AddressSpace *space, const GByteArray *pattern,
                           size_t max_addresses);
