// The last section of a dump in format 2: each object's class and external size, from the front
// end.
#pragma once

#include "diagnostics/dump_stream.h"
#include "heap/heap.h"

// In a pause, if embedder.describe_object is set.
void dump_classes(struct dump_stream *stream, enum side_bitmap members);
