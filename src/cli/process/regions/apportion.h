// Dividing a mapping's memory usage among the regions that it was cut into.
//
// A page that two regions share is divided by its bytes. RSS, USS and swap follow each page's
// state; the shared part of PSS is spread evenly over the mapping's shared pages. The parts always
// add up to the kernel's values.
#pragma once

#include "cli/process/regions/region.h"

// `regions` are all those of one mapping, in order.
void apportion_usage(const Target *target, Region *regions, size_t count);
