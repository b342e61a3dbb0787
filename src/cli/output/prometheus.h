// Prometheus' text format. Samples may be added in any order: they are grouped by metric.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
  const char *name; // A name that ends in _total is a counter; any other is a gauge.
  const char *help;
} Metric;

typedef struct Exposition Exposition;

Exposition *exposition_new(void);
void exposition_free(Exposition *exposition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exposition, exposition_free)

// Returns `labels` (which may be NULL) with one more. `value` may be any bytes.
char *labels_append(const char *labels, const char *name, const char *value);

// Adds nothing if `value` is not finite. The metric's name must outlive the exposition.
void exposition_add(Exposition *exposition, Metric metric, const char *labels, double value);

// `counts` has the observations in each bucket alone; the last bucket has no limit.
void exposition_add_histogram(Exposition *exposition, Metric metric, const char *labels,
                              size_t bucket_count, const double *limits, const uint64_t *counts,
                              double sum);

GString *exposition_format(const Exposition *exposition);
