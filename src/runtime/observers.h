// Joins the collector to what observes it. Guarded by the heap lock.
#pragma once

#include "heap/heap.h"

void observers_start(void);

// After an option has changed. On failure, report_get_last_error says why.
bool observers_configure(void);

// What depends on the kernel and the sandbox, each with the reason if it is unavailable.
void observers_print_features(void);
void observers_print_settings(void);

extern size_t observers_due_span_bytes;
void observers_refresh(void);

// Keeps the counters near the truth for a program that fills its heap and then waits.
static inline void observers_record_growth(void) {
  if (UNLIKELY(heap.span_bytes >= observers_due_span_bytes)) observers_refresh();
}
