// Shows samples as they are taken: a panel that is redrawn on a terminal, or a line each.
#pragma once

#include "cli/process/tree_sample.h"

typedef enum {
  VIEW_NONE,
  VIEW_LINES,
  VIEW_JSON_LINES,
  VIEW_SCREEN,
  VIEW_TOP_HALF, // A command's own output scrolls below the panel.
} WatchViewKind;

enum { VIEW_HISTORY = 60 };

typedef struct {
  WatchViewKind kind;
  const char *recording_path; // Its path, or NULL.
  size_t samples;
  double start_s;
  int panel_rows;
  // Totals over the whole watch, downsampled as it grows.
  double history[VIEW_HISTORY];
  size_t history_count, history_stride;
} WatchView;

void watch_view_show(WatchView *view, const Sampler *sampler);

// Restores the terminal.
void watch_view_finish(WatchView *view);
