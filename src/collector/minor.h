// A minor collection: old objects count as alive, and are traced only under dirty cards.
#pragma once

#include "collector/pause.h"
#include "policy/policy.h"

// In a pause. It also does the plan's share of concurrent marking. The result has no times yet.
struct collection_result minor_collect(struct pause *pause, const struct collection_plan *plan);
