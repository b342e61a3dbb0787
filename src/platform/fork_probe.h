// Detects that this process has forked, by any means and even if the child has since exited.
//
// A fork write-protects every private page of the parent, so the next store to the probe page is a
// page fault, which the kernel counts. Guarded by the heap lock.
#pragma once

#include "support/basics.h"

// Makes the probe page writable.
void fork_probe_arm(void);

// False only if there has been no fork since the probe was armed. Arms it again. The sandbox must
// allow opening files.
bool fork_probe_may_have_forked(void);
