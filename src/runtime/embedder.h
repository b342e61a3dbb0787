// The one header through which a front end uses the collector.
//
// A front end includes no other internal header. It calls only the functions of the modules named
// here and of src/support, each of which documents its own. Inline fast paths make more visible,
// but src/api and src/libgc name none of the collector's state: scripts/check-layers checks that.
#pragma once

// Starting the collector, and adapting it by hooks and options.
#include "mutator/embedder_hooks.h"
#include "mutator/heap_lock.h"
#include "runtime/runtime.h"
#include "support/settings.h"

// Types, allocation, explicit freeing and the write barrier.
#include "heap/heap.h"
#include "heap/object.h"
#include "heap/type.h"
#include "runtime/allocate.h"
#include "runtime/heap_access.h"
#include "runtime/type_access.h"
#include "trace/remembered_set.h"

// Threads and fork.
#include "mutator/thread.h"
#include "mutator/thread_results.h"
#include "mutator/world.h"
#include "runtime/cooperative.h"
#include "runtime/fork.h"
#include "runtime/thread_access.h"
#include "runtime/thread_launch.h"

// Roots.
#include "trace/coroutines.h"
#include "trace/pins.h"
#include "trace/roots.h"
#include "trace/stacks.h"

// Finalizers, weak tables and liveness.
#include "weak/disclaim.h"
#include "weak/finalizer_calls.h"
#include "weak/finalizers.h"
#include "weak/identity_hash.h"
#include "weak/liveness.h"
#include "weak/soft_references.h"
#include "weak/string_table.h"
#include "weak/weak_links.h"
#include "weak/weak_maps.h"
#include "weak/weak_references.h"

// Running collections.
#include "runtime/requests.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/scheduler/scheduler.h"

// Events, statistics and heap dumps.
#include "diagnostics/events.h"
#include "diagnostics/summary.h"
#include "diagnostics/text_output.h"
#include "runtime/dump_file.h"
#include "runtime/dump_request.h"
#include "runtime/observers.h"
#include "runtime/statistics.h"

// Messages, and containers that the collector does not scan.
#include "support/arena.h"
#include "support/report.h"
#include "support/table.h"
