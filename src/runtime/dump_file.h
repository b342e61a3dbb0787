// Heap dumps that the process itself puts in a file.
#pragma once

#include "diagnostics/dump.h"

// Without the lock. On failure, report_get_last_error says why.
bool dump_to_file(const char *path, enum dump_reason reason, bool with_contents);

// Without the lock, after an allocation has failed: follows the dump-on-oom option.
void dump_on_out_of_memory(size_t size_bytes);
