// The findings and their remedies as English sentences.
#pragma once

#include "cli/timeseries/input/source.h"

typedef struct {
  const char *kind; // As finding_get_name gives it.
  const char *title;
  char *evidence, *advice;
} FindingDescription;

// Returns a FindingDescription for each finding that is present.
GArray *findings_describe(const Analysis *analysis);
