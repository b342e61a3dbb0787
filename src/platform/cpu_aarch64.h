// See cpu.h.
#pragma once

#include "support/bits.h"

struct cpu_registers {
  uintptr_t words[20];
};

// The compiler may spill a pointer in a floating-point register, so those are saved too.
ALWAYS_INLINE void cpu_save_registers(struct cpu_registers *registers) {
  register struct cpu_registers *destination __asm__("x9") = registers;
  __asm__ volatile("stp x19, x20, [%1]\n stp x21, x22, [%1, 16]\n stp x23, x24, [%1, 32]\n"
                   "stp x25, x26, [%1, 48]\n stp x27, x28, [%1, 64]\n stp x29, x30, [%1, 80]\n"
                   "stp d8, d9, [%1, 96]\n stp d10, d11, [%1, 112]\n"
                   "stp d12, d13, [%1, 128]\n stp d14, d15, [%1, 144]"
                   : "=m"(*registers)
                   : "r"(destination)
                   : "memory");
}

ALWAYS_INLINE uintptr_t cpu_get_stack_pointer(void) {
  uintptr_t pointer;
  __asm__ volatile("mov %0, sp" : "=r"(pointer));
  return pointer;
}

static inline uintptr_t cpu_get_thread_pointer(void) {
  return (uintptr_t)__builtin_thread_pointer();
}

static inline void cpu_relax(void) {
  __asm__ volatile("yield");
}

static inline uintptr_t cpu_get_musl_dtv_address(uintptr_t thread_pointer) {
  return thread_pointer - WORD_BYTES;
}

static inline uintptr_t cpu_get_glibc_dtv_address(uintptr_t thread_pointer) {
  return thread_pointer;
}

// The thread's descriptor comes before the variables, and glibc leaves it out of `size_bytes`.
static inline struct range cpu_get_static_tls_range(uintptr_t thread_pointer, size_t size_bytes,
                                                    size_t descriptor_bytes) {
  return (struct range){thread_pointer - descriptor_bytes, thread_pointer + size_bytes};
}

#define CPU_EACH_VECTOR_SET(X)
