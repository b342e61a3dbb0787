// Private anonymous memory for the collector's own data. All of it starts as zeros.
#pragma once

#include "support/basics.h"

size_t mapping_get_page_bytes(void);

// Null on failure.
[[nodiscard]] void *mapping_create(size_t size_bytes);

// `memory` may be null. The result may be at a new address; null leaves the old one as it was.
[[nodiscard]] void *mapping_resize(void *memory, size_t old_bytes, size_t new_bytes);

void mapping_destroy(void *memory, size_t size_bytes);

// LeakSanitizer counts a block from malloc as reachable if one of these ranges points at it.
void mapping_add_leak_roots(const void *start, size_t size_bytes);
void mapping_remove_leak_roots(const void *start, size_t size_bytes);
