// The policy's instance, and its inputs. Guarded by the heap lock.
#pragma once

#include "policy/policy.h"

// Only this directory uses it.
extern struct policy policy;

// It takes no system call, so it serves every slow allocation.
struct heap_snapshot snapshot_take(void);
size_t snapshot_get_used_bytes(void);

// Updates the inputs that are too slow to read for every snapshot.
void snapshot_refresh(void);
void snapshot_refresh_in_pause(void);

// After a pause has been recorded.
void snapshot_reset_external_floor(void);

void snapshot_report_external(ptrdiff_t change_bytes);
size_t snapshot_get_external_bytes(void);

void snapshot_raise_hint(size_t size_bytes);
size_t snapshot_get_hinted_bytes(void); // Needs no lock.

// The lower of max-heap and what the cgroup leaves room for; SIZE_MAX if there is neither.
size_t snapshot_read_hard_limit_bytes(void);

void snapshot_after_fork(void);
