// Predicts whether a buffer, which is a large unzeroed object, will be mostly unused. A huge page
// would make all of such an object resident. Guarded by the heap lock.
#pragma once

#include "heap/object.h"

// Samples the contents of a buffer that is about to be freed.
void sparse_buffers_record_death(struct object buffer);

// Whether the last buffer to die was mostly unused.
bool sparse_buffers_are_expected(void);
