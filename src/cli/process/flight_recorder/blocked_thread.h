// Finds out whether a thread is blocked in a system call that a signal can safely interrupt.
#pragma once

#include "format/ring.h"

#include <sys/types.h>

typedef enum {
  WAIT_NONE,    // It is running or stopped, or would not get the signal.
  WAIT_KNOWN,   // It will go on waiting, or is used to EINTR.
  WAIT_UNKNOWN, // The kernel does not tell us what it waits in.
} WaitKind;

// `call` is zeroed unless the thread should make its call again after the signal.
WaitKind thread_classify_wait(pid_t pid, pid_t thread, struct ring_system_call *call);
