// Keeping the heap whole and shared across fork.
//
// The child makes everything that it inherited old. No old object then refers to a young one, so
// the parent's record of writes is not needed, and the child starts its own.
#pragma once

bool fork_install_handlers(void);

// The handlers themselves, for a program that forks without running them.
void fork_prepare(void);
void fork_resume_parent(void);
void fork_resume_child(void);

// On a child's first taking the heap lock: does what the handlers left undone, which is everything
// if they did not run.
void fork_catch_up(void);
