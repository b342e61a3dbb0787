// Heap dumps. A dump is one pause that collects nothing and takes no room in the heap.
#pragma once

#include "format/dump.h"
#include "support/basics.h"

// Under the heap lock, on an attached thread that is not blocked. Returns an errno, or zero.
int dump_to_descriptor(int descriptor, enum dump_reason reason, bool with_contents);
