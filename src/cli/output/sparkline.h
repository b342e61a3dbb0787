// A series of sizes as one line of bar characters.
#pragma once

#include <stddef.h>

// One cell for each value, scaled from the lowest to the highest. The scale spans at least 1 MiB
// and 1% of the highest, so that noise stays low. The bars are ASCII unless the locale is UTF-8.
// The result is freed with g_free.
char *sparkline_format(const double *values, size_t count, double *low, double *high);
