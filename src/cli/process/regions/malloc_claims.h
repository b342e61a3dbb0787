// Recognises the memory of 64-bit glibc's malloc, by its layout and its headers.
#pragma once

#include "cli/process/regions/claims.h"

void claim_malloc_arenas(AddressSpace *space, GArray *claims);

// The end of the run of malloc's large blocks that starts at `start`; `start` if there is none.
uint64_t malloc_find_large_blocks_end(const Target *target, uint64_t start, uint64_t limit);
