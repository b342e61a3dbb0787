// Inspecting and restarting the system call that a signal interrupted, from its handler's context.
#pragma once

#include "format/ring.h"

// Whether the thread was waiting in a system call.
bool interruption_was_in_wait(const void *context);

// If the signal made this very call fail with EINTR, restarts it.
void interruption_restart_call(void *context, const struct ring_system_call *call);
