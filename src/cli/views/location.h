// The output of `tine where` and `tine find`.
#pragma once

#include "cli/process/regions/location.h"
#include "cli/process/regions/search.h"
#include "cli/support/options.h"

// `locations` is a non-empty array of Location.
void locations_print(pid_t pid, const GArray *locations, OutputFormat format);

// `matches` has a Location for each of the result's addresses.
void search_result_print(pid_t pid, const SearchResult *result, const GArray *matches,
                         OutputFormat format);
