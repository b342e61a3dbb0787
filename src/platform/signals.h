// Installing and sending signals, including the one that libc reserves for itself.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "support/basics.h"

// libc leaves this signal out of every mask and set, and refuses to change its handler. glibc uses
// it to broadcast setuid, and musl to cancel a thread.
constexpr int RESERVED_SIGNAL = 33;

typedef void (*signal_handler_fn)(int signal, siginfo_t *info, void *context);

// The handler runs with all other signals blocked, thread cancellation included, except for musl's
// setuid broadcast. Interrupted system calls restart if they can.
[[nodiscard]] bool signal_install(int signal, signal_handler_fn handler);

// From a handler of RESERVED_SIGNAL, for a signal that libc sent: calls libc's own handler.
void signal_forward_to_libc(siginfo_t *info, void *context);

// Async-signal-safe.
void signal_unblock(int signal);

// Returns zero or an errno: ESRCH if the thread has ended, and EAGAIN if RLIMIT_SIGPENDING leaves
// no room to queue the signal. Signal 0 only tests for the thread.
[[nodiscard]] int signal_send(pid_t process, pid_t thread, int signal);

// From a handler's context: the signal stack that is installed, or an empty range.
struct range signal_get_stack(const void *context);
