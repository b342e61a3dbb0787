// What the kernel knows about this process's pages: which were written, and which are shared.
//
// Writes are tracked by userfaultfd's asynchronous write protection, and read by PAGEMAP_SCAN
// (Linux 6.7, or 6.10 on aarch64). A page counts as written unless it was protected and has not
// been written since. Any failure means that nothing is known. Guarded by the heap lock.
#pragma once

#include "support/basics.h"

// Opens this process's own descriptors. The first call also verifies on a probe page that the
// kernel reports writes. Tracking then covers no memory. Returns the cause of a failure, or null.
const char *write_protection_open(void);

// After setuid, /proc/self/pagemap belongs to root. So a process that can call it opens that first.
void pages_open_if_privileged(void);

// Whether the descriptors are still ours. Each batch of the calls below starts with this.
bool write_protection_is_intact(void);

bool write_protection_register(struct range range);
bool write_protection_protect(struct range range, bool protect);

// Reports the written parts of a covered range, in order.
bool write_protection_scan(struct range range, void (*visit)(struct range written));

// Stops tracking `covered`, and closes what is still ours.
void write_protection_close(struct range covered);

// In a forked child: drops the descriptors, which still act on the parent, without using them.
void pages_after_fork(void);

// Reports each page of a range that is absent, or mapped by no other process. False on failure.
bool pages_each_unshared(struct range range, void (*visit)(struct range page));
