// Root ranges that wait, within one pause, for any marking worker to scan them.
//
// The coordinator adds them before a drain. The trace's lock guards taking them.
#pragma once

#include "support/basics.h"

enum { ROOT_BATCH_RANGES = 32 };

struct root_batch {
  size_t count;
  struct range ranges[ROOT_BATCH_RANGES];
};

// False if there is no memory for it.
bool root_queue_add(struct range range);

// Takes enough to amortise the lock, and splits a long range. False if the queue is empty.
bool root_queue_take(struct root_batch *batch);

// Without the lock, a result other than zero is only a hint.
size_t root_queue_get_bytes(void);

// Once the queue is empty: returns the memory that recent pauses have not needed.
void root_queue_trim(void);
