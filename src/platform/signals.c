#include "platform/signals.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/libc.h"

// The kernel's struct sigaction, on x86-64 and aarch64.
struct kernel_action {
  signal_handler_fn handler;
  uint64_t flags;
  void (*restorer)(void);
  uint64_t mask;
};

constexpr uint64_t RESTORER_FLAG = 0x04000000;

static signal_handler_fn libc_handler; // Stored with release, before ours replaces it.

static bool swap_action(int signal, const struct kernel_action *action,
                        struct kernel_action *previous) {
  return syscall(SYS_rt_sigaction, signal, action, previous, sizeof(uint64_t)) == 0;
}

#ifdef __x86_64__
// Debuggers and unwinders recognise a signal frame by these very instructions.
[[gnu::naked]] static void return_from_signal(void) {
  __asm__("movq $15, %rax\n syscall");
}
#endif

// musl's setuid holds each thread in a handler of signal 34 until all have entered it. If it holds
// the collecting thread, a stopped thread that blocked the signal would deadlock the process.
static uint64_t get_handler_mask(void) {
  constexpr int MUSL_BROADCAST_SIGNAL = 34;
  return libc_is_glibc() ? UINT64_MAX : ~((uint64_t)1 << (MUSL_BROADCAST_SIGNAL - 1));
}

static bool install_reserved(signal_handler_fn handler) {
  struct kernel_action action;
  if (!swap_action(RESERVED_SIGNAL, nullptr, &action)) return false;
  if (action.handler == handler) return true;
  STORE_RELEASE(libc_handler, action.flags & SA_SIGINFO ? action.handler : nullptr);
#ifdef __x86_64__
  if (!(action.flags & RESTORER_FLAG)) action.restorer = return_from_signal;
  action.flags |= RESTORER_FLAG;
#endif
  action.handler = handler;
  action.flags = (action.flags & RESTORER_FLAG) | SA_SIGINFO | SA_RESTART;
  action.mask = get_handler_mask();
  return swap_action(RESERVED_SIGNAL, &action, nullptr);
}

bool signal_install(int signal, signal_handler_fn handler) {
  if (signal == RESERVED_SIGNAL) return install_reserved(handler);
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
  // sigfillset omits the cancellation signal, whose handler would unwind out of a stopped thread.
  uint64_t mask = get_handler_mask();
  memcpy(&action.sa_mask, &mask, sizeof mask);
  return sigaction(signal, &action, nullptr) == 0;
}

void signal_forward_to_libc(siginfo_t *info, void *context) {
  signal_handler_fn handler = LOAD_ACQUIRE(libc_handler);
  if (handler) handler(RESERVED_SIGNAL, info, context);
}

void signal_unblock(int signal) {
  uint64_t set = (uint64_t)1 << (signal - 1);
  syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, nullptr, sizeof set);
}

int signal_send(pid_t process, pid_t thread, int signal) {
  return syscall(SYS_tgkill, process, thread, signal) == 0 ? 0 : errno;
}

struct range signal_get_stack(const void *context) {
  const stack_t *stack = &((const ucontext_t *)context)->uc_stack;
  return (struct range){(uintptr_t)stack->ss_sp, (uintptr_t)stack->ss_sp + stack->ss_size};
}
