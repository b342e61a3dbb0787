#include "platform/interruption.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#if defined(__x86_64__)
static const uint8_t call_instruction[] = {0x0f, 0x05};
#define NEXT_INSTRUCTION(registers) ((registers)->gregs[REG_RIP])
#define STACK_POINTER(registers) ((registers)->gregs[REG_RSP])
#define RESULT(registers) ((registers)->gregs[REG_RAX])
#define OVERWRITTEN_BY_RESULT(call) ((call)->number)
#else
static const uint8_t call_instruction[] = {0x01, 0x00, 0x00, 0xd4};
#define NEXT_INSTRUCTION(registers) ((registers)->pc)
#define STACK_POINTER(registers) ((registers)->sp)
#define RESULT(registers) ((registers)->regs[0])
#define OVERWRITTEN_BY_RESULT(call) ((call)->first_argument)
#endif

constexpr size_t SMALLEST_PAGE_BYTES = 4096;

// Only the page of the next instruction is sure to be mapped.
static bool is_call_at(uintptr_t address, uintptr_t next_instruction) {
  uintptr_t page = next_instruction / SMALLEST_PAGE_BYTES;
  return address / SMALLEST_PAGE_BYTES == page &&
         (address + sizeof call_instruction - 1) / SMALLEST_PAGE_BYTES == page &&
         memcmp((const void *)address, call_instruction, sizeof call_instruction) == 0;
}

static bool was_interrupted(const mcontext_t *registers) {
  uintptr_t next = NEXT_INSTRUCTION(registers);
  return (intptr_t)RESULT(registers) == -EINTR && is_call_at(next - sizeof call_instruction, next);
}

// The kernel has already stepped back over a call that it will restart.
bool interruption_was_in_wait(const void *context) {
  const mcontext_t *registers = &((const ucontext_t *)context)->uc_mcontext;
  return was_interrupted(registers) ||
         is_call_at(NEXT_INSTRUCTION(registers), NEXT_INSTRUCTION(registers));
}

// The program may be waiting for a signal that has come meanwhile, and must then see its EINTR.
static bool has_other_pending_signal(const ucontext_t *context) {
  sigset_t pending;
  sigpending(&pending);
  for (int signal = 1; signal < NSIG; signal++) {
    struct sigaction action;
    if (signal != RING_DUMP_SIGNAL && sigismember(&pending, signal) == 1 &&
        sigismember(&context->uc_sigmask, signal) == 0 &&
        sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
        action.sa_handler != SIG_IGN)
      return true;
  }
  return false;
}

void interruption_restart_call(void *context, const struct ring_system_call *call) {
  mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
  if ((uint64_t)NEXT_INSTRUCTION(registers) != call->return_address ||
      (uint64_t)STACK_POINTER(registers) != call->stack_pointer || !was_interrupted(registers) ||
      has_other_pending_signal(context))
    return;
  NEXT_INSTRUCTION(registers) -= sizeof call_instruction;
  RESULT(registers) = OVERWRITTEN_BY_RESULT(call);
}
