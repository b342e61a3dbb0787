// The parts of a heap dump that let a reader name addresses and threads. For use in a pause.
#pragma once

#include <sys/types.h>

#include "diagnostics/dump_stream.h"

// The process's identity, its mapped files, and its loaded modules.
void dump_process(struct dump_stream *stream, enum dump_reason reason);

// The thread's id and name. Zero stands for no thread.
void dump_thread(struct dump_stream *stream, pid_t thread);
