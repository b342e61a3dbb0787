// Compares memory before and after a change, at equal process age.
//
// The later half of the ages that both sides cover is cut into blocks. The blocks' differences give
// the uncertainty (the method of batch means), so it covers variation over time, but not between
// two runs of the same program.
#pragma once

#include "cli/timeseries/analysis/classification.h"

typedef enum { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } Side;

// Each array holds Points whose time is an age, in any order.
typedef struct {
  GArray *sizes;
  GArray *peaks;      // The sizes, raised to the peaks between samples.
  GArray *shared;     // Of each worker. This and `free_sizes` may be empty.
  GArray *free_sizes; // Resident free memory in the malloc of each process.
} AgeSamples;

AgeSamples age_samples_new(void);
void age_samples_clear(AgeSamples *samples);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AgeSamples, age_samples_clear)

typedef enum {
  MEASURE_LEVEL,
  MEASURE_GROWTH, // In bytes an hour.
  MEASURE_PEAK,
  MEASURE_SHARING,
  MEASURE_FREE,
  MEASURE_COUNT
} MeasureKind;

typedef enum {
  OUTCOME_UNKNOWN, // There is too little data.
  OUTCOME_UNCHANGED,
  OUTCOME_BETTER,
  OUTCOME_WORSE,
  OUTCOME_MIXED,
} Outcome;

typedef struct {
  double values[SIDE_COUNT]; // NAN if unknown.
  Interval change;           // After minus before.
  Outcome outcome;
} Measure;

typedef struct {
  Outcome outcome; // Of the level, the growth and the peak together.
  // If the sides have no ages in common, times count from the start of each file instead.
  bool is_equal_age;
  double start_age_s, middle_age_s, end_age_s;
  double offsets_s[SIDE_COUNT]; // Subtracted from each side's ages.
  Measure measures[MEASURE_COUNT];
} Comparison;

// The `sizes` of both sides must not be empty.
Comparison comparison_build(const AgeSamples *const sides[SIDE_COUNT]);

const char *outcome_get_name(Outcome outcome);

// Cuts the ages from `start_s` to `end_s` into `count` blocks, and stores the mean of each in
// `means`, or NAN.
void points_average_blocks(const GArray *points, double start_s, double end_s, size_t count,
                           double *means);
