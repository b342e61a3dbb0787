// The two files of `tine compare`, and their comparison.
#pragma once

#include "cli/timeseries/analysis/comparison.h"
#include "cli/timeseries/input/source.h"

typedef struct {
  const char *path;
  Analysis analysis;
  const SeriesReport *series; // The one that is compared.
  AgeSamples samples;
} ComparedFile;

typedef struct {
  ComparedFile files[SIDE_COUNT];
  Comparison comparison;
} SourcePair;

// Reads both `paths` with the options of `source`. They must outlive the result.
SourcePair *source_pair_compare(const Source *source, char *const *paths, GError **error);
void source_pair_free(SourcePair *pair);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourcePair, source_pair_free)
