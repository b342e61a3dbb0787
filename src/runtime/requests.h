// Collections that the program asks for. None of these needs the heap lock.
#pragma once

// Attaches the thread, runs `action` under the heap lock, and then runs due finalizers.
void request_run(void (*action)(void));

// With `decommits_all`, every free page goes back to the kernel.
void request_full_collection(bool decommits_all);
void request_compaction(void);

// Collects, compacts and decommits. The fork itself marks the spans as shared.
void request_prefork(void);
