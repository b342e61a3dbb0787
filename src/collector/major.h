// Collecting the old generation: the steps, and all of them in one pause. concurrent.h spreads them
// out.
//
// The scope is COLLECTION_FULL, or in a worker COLLECTION_UNSHARED. That takes inherited objects to
// be alive, and traces them only where they have been written since the fork.
#pragma once

#include "collector/pause.h"
#include "policy/policy.h"

// Every reading of the cards must pass through here.
void major_record_dirty_cards(size_t block, uint64_t cards);

// Makes the span's objects unmarked, or makes them roots if this scope cannot free them.
void major_prepare_span(size_t span, enum collection_kind scope);

// The blocks that can hold the scope's objects.
struct range major_get_targets(enum collection_kind scope);

// In a pause that has completed the old trace.
void major_finish_marking(struct pause *pause, enum collection_kind scope);

// Adds what is left of the span to the result.
void major_sweep_span(size_t span, enum collection_kind scope, struct collection_result *result);

// In a pause, with no cycle under way. The scope is the pause's collection. It leaves no young
// object.
struct collection_result major_collect(struct pause *pause);
