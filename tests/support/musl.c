#include "musl.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "case.h"

void closefrom(int lowfd) {
  assert_int_equal(syscall(SYS_close_range, lowfd, ~0U, 0), 0);
}

int tgkill(pid_t process, pid_t thread, int signal_number) {
  return (int)syscall(SYS_tgkill, process, thread, signal_number);
}

// musl declares the ucontext functions but does not implement them.
int getcontext(ucontext_t *) {
  case_skip("musl has no getcontext");
}

void makecontext(ucontext_t *, void (*)(void), int, ...) {
  case_skip("musl has no makecontext");
}

int swapcontext(ucontext_t *, const ucontext_t *) {
  case_skip("musl has no swapcontext");
}
