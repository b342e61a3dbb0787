// A periodic timer that also returns termination signals, synchronously.
#pragma once

#include <signal.h>
#include <stdint.h>

typedef struct {
  sigset_t wait_set;
  sigset_t saved_mask; // For children to restore.
  int64_t interval_us;
  int64_t next_us;
  int signal;         // What the last wait ended with, or 0 for the next sample.
  bool from_terminal; // The signal reached the whole foreground group.
} Ticker;

void ticker_start(Ticker *ticker, double interval_s);

// Brings the next sample forward to this time of the monotonic clock, if it is due later.
void ticker_set_deadline(Ticker *ticker, int64_t time_us);

// Returns when the next sample is due, or with SIGINT, SIGTERM, SIGHUP or SIGCHLD.
int ticker_wait(Ticker *ticker);
