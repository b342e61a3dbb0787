#include "cli/support/ticker.h"

#include <errno.h>
#include <glib.h>

void ticker_start(Ticker *ticker, double interval_s) {
  *ticker = (Ticker){.interval_us = (int64_t)(interval_s * G_USEC_PER_SEC)};
  ticker->next_us = g_get_monotonic_time() + ticker->interval_us;
  sigemptyset(&ticker->wait_set);
  sigaddset(&ticker->wait_set, SIGINT);
  sigaddset(&ticker->wait_set, SIGTERM);
  sigaddset(&ticker->wait_set, SIGCHLD);
  // An ignored SIGCHLD would reap a command before its status is read.
  signal(SIGCHLD, SIG_DFL);
  struct sigaction hangup;
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&ticker->wait_set, SIGHUP); // Not under nohup.
  // With SIGXFSZ blocked, passing a file size limit is an error like a full disk.
  sigset_t blocked = ticker->wait_set;
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &ticker->saved_mask);
}

void ticker_set_deadline(Ticker *ticker, int64_t time_us) {
  ticker->next_us = MIN(ticker->next_us, time_us);
}

int ticker_wait(Ticker *ticker) {
  siginfo_t info;
  int64_t now_us;
  do {
    now_us = g_get_monotonic_time();
    int64_t remaining_us = MAX(0, ticker->next_us - now_us);
    struct timespec timeout = {remaining_us / G_USEC_PER_SEC, remaining_us % G_USEC_PER_SEC * 1000};
    ticker->signal = sigtimedwait(&ticker->wait_set, &info, &timeout);
  } while (ticker->signal < 0 && errno == EINTR);
  if (ticker->signal > 0) {
    ticker->from_terminal = info.si_code == SI_KERNEL;
    return ticker->signal;
  }
  // Samples that were missed are not made up for.
  ticker->next_us = MAX(ticker->next_us, now_us) + ticker->interval_us;
  return ticker->signal = 0;
}
