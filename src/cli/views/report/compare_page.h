// The web page of `tine compare`.
#pragma once

#include "cli/timeseries/input/source_pair.h"

GString *compare_page_format(const SourcePair *pair);
