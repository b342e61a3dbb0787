// Placing, decommitting and probing pages.
#pragma once

#include "support/mapping.h"

// Maps zeros at exactly this address, and fails rather than replace a mapping.
[[nodiscard]] bool memory_map_at(uintptr_t address, size_t size_bytes);

// Returns the whole pages inside the range to the kernel; they read as zeros afterwards. It fails
// on locked memory, which then keeps its contents.
bool memory_decommit(struct range range);

void memory_allow_huge_pages(struct range range, bool allowed);

// Undoes and prevents same-page merging (KSM). Returns whether no page of the range is merged.
bool memory_unmerge(struct range range);

void memory_allow_execution(struct range range);

// Makes the page read as zeros in a forked child, however the fork was made.
void memory_wipe_on_fork(void *page);

// Where the readable pages at the start of `range` end. It takes a system call for each page, and
// grows the first thread's stack if `range` starts just below that.
uintptr_t memory_find_readable_end(struct range range);

static inline bool memory_is_readable(struct range range) {
  return range.start <= range.end && memory_find_readable_end(range) == range.end;
}

// Never grows a stack. It may be wrongly true under an emulator.
bool memory_is_page_mapped(uintptr_t page);

// Under the heap lock. The end of the mapping that holds the readable `address`. If /proc cannot be
// opened, the end of the readable memory, which is no lower.
uintptr_t memory_find_mapping_end(uintptr_t address);
