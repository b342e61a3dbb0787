// Reference processing: the order in which weak references, weak maps, the string table and
// finalizers are handled once a trace has marked all strongly reachable objects, and after objects
// move.
#pragma once

#include "trace/trace.h"

// Called once. Makes roots of the objects that wait for finalizers or disclaim callbacks, and
// registers the tables for precleaning.
void references_start(void);

// In a pause, with the trace complete. It is complete again afterwards.
void references_process(struct trace *trace);

// Before objects move: reports the weakly held ones that must stay.
void references_visit_pinned(tine_visitor *visitor);

void references_forward_addresses(forward_fn forward);
