// "Which memory was written since the last collection?", answered in cards.
//
// The write barrier marks cards itself. For objects without a barrier, the kernel's record of
// written pages is turned into cards (see dirty_pages.h), and what the kernel does not watch counts
// as all written.
//
// A store can only have put a reference to an object that existed at the time, and all of those are
// old or dead after as many young collections as the tenuring threshold. So a card stays dirty for
// that many, and no one has to look for young targets in it.
#pragma once

#include "heap/heap.h"

// Needs no lock. The range must lie in the heap.
void card_table_mark(struct range range);

// In a pause: calls `visit` with the mask of dirty cards of each block that has any, and ages them.
void card_table_consume(unsigned tenuring_threshold, void (*visit)(size_t block, uint64_t cards));
