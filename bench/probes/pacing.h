// Paces a program that grows, by the clock or by the test that records it.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PACING_STOP_COUNT = 128 };

typedef struct {
  double duration_s; // If 0, the process stops itself before each step, and SIGCONT resumes it.
  double start_s;
  unsigned stop_count;
  pthread_barrier_t barrier;
} Pacing;

static inline double pacing_read_clock_s(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// `duration` is a number of seconds, or "stepped". `thread_count` threads must call pacing_wait.
static inline void pacing_start(Pacing *pacing, const char *duration, unsigned thread_count) {
  *pacing = (Pacing){.duration_s = strtod(duration, nullptr), .start_s = pacing_read_clock_s()};
  pthread_barrier_init(&pacing->barrier, nullptr, thread_count);
}

// Waits for the next step, and returns the fraction of the work that is due.
static inline double pacing_wait(Pacing *pacing) {
  if (pacing->duration_s > 0) {
    usleep(5000);
    return (pacing_read_clock_s() - pacing->start_s) / pacing->duration_s;
  }
  if (pthread_barrier_wait(&pacing->barrier) != 0) { // PTHREAD_BARRIER_SERIAL_THREAD
    raise(SIGSTOP);
    pacing->stop_count++;
  }
  pthread_barrier_wait(&pacing->barrier);
  return (double)pacing->stop_count / PACING_STOP_COUNT;
}
