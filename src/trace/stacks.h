// Which memory holds a thread's frames, whether it is on its own stack, a signal stack or a
// coroutine's.
#pragma once

#include "mutator/thread.h"

// In a pause. `registered` is the root range that holds the thread's stack pointer, if there is
// one. Returns the size of the active frames.
size_t stacks_visit(struct thread *thread, struct range registered, tine_visitor *visitor);

// Overwrites what the collector's frames left below the caller's, where it could later pass for
// references.
void stacks_clear_stale_words(void);
