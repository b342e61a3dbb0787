// The collector's statistics, gathered from its parts.
#pragma once

#include "tine.h"

// Takes the heap lock. All zeros before the collector has started.
tine_stats statistics_read(void);
