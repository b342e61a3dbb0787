// The few lines that the `stats` option prints at exit.
#pragma once

#include "tine.h"

void summary_print(const tine_stats *stats);
