// Requests a heap dump from a process, through its flight recorder's ring.
//
// A process without a ring is sent nothing. One that allocates finds the request by itself, and
// only one that does not is signalled.
#pragma once

#include "cli/process/procfs/process.h"

#include <stdio.h>

typedef struct {
  bool with_contents;
  bool may_interrupt; // Signal a thread even if its wait cannot be resumed.
  double timeout_s;   // For the process to start, and then for each part of the dump.
} DumpRequest;

// Copies the whole dump to the stream. The caller checks the stream for errors.
bool dump_request_execute(const Process *process, const DumpRequest *request, FILE *stream,
                          uint64_t *size_bytes, GError **error);
