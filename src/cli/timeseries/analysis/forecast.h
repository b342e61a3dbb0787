// Forecasts for the newest run of a classified series, and detection of a limit that ends runs.
#pragma once

#include "cli/timeseries/analysis/classification.h"

// The trend's size `ahead_s` after the last sample. The classification must be fitted.
Interval forecast_size(const Classification *classification, double ahead_s);

// How far cycles and sawteeth rise above the trend.
double forecast_headroom_bytes(const Classification *classification);

// How far ahead the data justifies a forecast: at most a week.
double forecast_horizon_s(const Classification *classification);

// Seconds until the trend reaches `size_bytes`. INFINITY if that is beyond a horizon of less than a
// week, or beyond ten years.
double forecast_time_to_s(const Classification *classification, double size_bytes);

typedef struct {
  size_t restarts;
  bool has_size_limit; // Runs end at one size, as they do under a memory killer.
  double limit_bytes;
  double lifetime_s;   // The median lifetime.
  bool before_plateau; // They are still warming up when they end.
  double needed_bytes; // What a run would reach at the age of a week.
} RestartPattern;

RestartPattern restart_pattern_find(const Classification *classification);
