// See cpu.h.
#pragma once

#include "support/bits.h"

struct cpu_registers {
  uintptr_t words[6];
};

ALWAYS_INLINE void cpu_save_registers(struct cpu_registers *registers) {
  __asm__ volatile("mov %%rbx, 0(%1)\n mov %%rbp, 8(%1)\n mov %%r12, 16(%1)\n"
                   "mov %%r13, 24(%1)\n mov %%r14, 32(%1)\n mov %%r15, 40(%1)"
                   : "=m"(*registers)
                   : "a"(registers)
                   : "memory");
}

ALWAYS_INLINE uintptr_t cpu_get_stack_pointer(void) {
  uintptr_t pointer;
  __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
  return pointer;
}

static inline uintptr_t cpu_get_thread_pointer(void) {
  uintptr_t pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

static inline void cpu_relax(void) {
  __asm__ volatile("pause");
}

static inline uintptr_t cpu_get_glibc_dtv_address(uintptr_t thread_pointer) {
  return thread_pointer + WORD_BYTES;
}

static inline uintptr_t cpu_get_musl_dtv_address(uintptr_t thread_pointer) {
  return thread_pointer + WORD_BYTES;
}

// glibc counts the thread's descriptor, which follows the variables, in `size_bytes`.
static inline struct range cpu_get_static_tls_range(uintptr_t thread_pointer, size_t size_bytes,
                                                    size_t descriptor_bytes) {
  uintptr_t end = thread_pointer + descriptor_bytes;
  return (struct range){end - size_bytes, end};
}

// The intrinsics' header is slow to compile, so only the marker asks for it.
#ifdef CPU_WITH_VECTORS
#include <immintrin.h>

#define CPU_AVX512 __attribute__((target("avx512f,avx512dq,bmi,bmi2,lzcnt,prfchw")))
#define CPU_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,prfchw")))

#define CPU_EACH_VECTOR_SET(X)                                                                     \
  X(avx512, CPU_AVX512, __builtin_cpu_supports("avx512vbmi2"), 8)                                  \
  X(avx2, CPU_AVX2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"), 4)

// The test for VBMI2 leaves out the early CPUs that slow their clock for 512-bit work.
CPU_AVX512 READS_ANY_MEMORY static inline uint64_t cpu_filter_avx512(const uintptr_t *words,
                                                                     uint64_t mask, uintptr_t low,
                                                                     uintptr_t span,
                                                                     uintptr_t *offsets) {
  __m512i differences = _mm512_sub_epi64(_mm512_maskz_loadu_epi64((__mmask8)mask, words),
                                         _mm512_set1_epi64((long long)low));
  _mm512_storeu_si512(offsets, differences);
  return _mm512_cmplt_epu64_mask(differences, _mm512_set1_epi64((long long)span));
}

CPU_AVX2 READS_ANY_MEMORY static inline uint64_t cpu_filter_avx2(const uintptr_t *words,
                                                                 uint64_t mask, uintptr_t low,
                                                                 uintptr_t span,
                                                                 uintptr_t *offsets) {
  __m256i lanes =
      _mm256_sllv_epi64(_mm256_set1_epi64x((long long)mask), _mm256_setr_epi64x(63, 62, 61, 60));
  // Masked-out lanes still fetch their cache line, which was not prefetched.
  __m256i loaded = mask & 0b1100 ? _mm256_maskload_epi64((const long long *)words, lanes)
                                 : _mm256_zextsi128_si256(_mm_maskload_epi64(
                                       (const long long *)words, _mm256_castsi256_si128(lanes)));
  __m256i differences = _mm256_sub_epi64(loaded, _mm256_set1_epi64x((long long)low));
  _mm256_storeu_si256((void *)offsets, differences);
  // A word is inside if its difference is not negative and difference - span is.
  __m256i signs = _mm256_andnot_si256(
      differences, _mm256_sub_epi64(differences, _mm256_set1_epi64x((long long)span)));
  return (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(signs));
}
#endif
