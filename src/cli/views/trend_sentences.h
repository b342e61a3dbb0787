// A series' results as English sentences.
#pragma once

#include "cli/support/size.h"
#include "cli/timeseries/analysis/trend_report.h"

typedef struct {
  char *summary;
  GPtrArray *evidence, *outlook; // Sentences.
} SeriesDescription;

// A size of this series, or a percentage if that is its unit. "-" for NAN.
SizeText series_format_amount(const SeriesReport *report, double bytes);

// A date and time, or the time since the series' start. Free with g_free.
char *series_format_time(const SeriesReport *report, double time_s);

SeriesDescription series_describe(const SeriesReport *report);
void series_description_clear(SeriesDescription *description);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesDescription, series_description_clear)
