// Everything that depends on the CPU. Each CPU's header provides:
//
//   struct cpu_registers, cpu_save_registers   the registers that survive a call, unmangled
//   cpu_get_stack_pointer, cpu_get_thread_pointer, cpu_relax
//   cpu_get_glibc_dtv_address    where glibc keeps a thread's dynamic thread vector (DTV)
//   cpu_get_musl_dtv_address   the same for musl
//   cpu_get_static_tls_range       the range of a thread's static thread-local storage
//   CPU_EACH_VECTOR_SET  the vector instruction sets that speed up marking, best first, each as
//                        (name, function attribute, test for support, words a step). For each there
//                        is a cpu_filter_NAME, of type cpu_filter_fn.
#pragma once

#include "support/bits.h"

constexpr int CPU_MAX_FILTER_WORDS = 8;

// For each bit i of `mask` within one step's words, stores words[i] - low in offsets[i]. Returns a
// mask of those that are less than `span`. It reads no other word, but may write a full step's.
typedef uint64_t (*cpu_filter_fn)(const uintptr_t *words, uint64_t mask, uintptr_t low,
                                  uintptr_t span, uintptr_t *offsets);

READS_ANY_MEMORY static inline uint64_t cpu_filter_scalar(const uintptr_t *words, uint64_t mask,
                                                          uintptr_t low, uintptr_t span,
                                                          uintptr_t *offsets) {
  uint64_t inside = 0;
  for (mask &= make_low_mask(CPU_MAX_FILTER_WORDS); mask; mask &= mask - 1) {
    size_t index = find_lowest_bit(mask);
    offsets[index] = LOAD_RELAXED(words[index]) - low;
    inside |= (uint64_t)(offsets[index] < span) << index;
  }
  return inside;
}

#if defined(__x86_64__)
#include "platform/cpu_x86_64.h"
#elif defined(__aarch64__)
#include "platform/cpu_aarch64.h"
#else
#error "tine supports x86-64 and aarch64"
#endif
