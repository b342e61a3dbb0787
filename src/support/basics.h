// Small helpers that every layer of the library uses.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define FLATTEN __attribute__((flatten)) // For a function so short that call overhead matters.
#define NOINLINE __attribute__((noinline))
#define WEAK_IMPORT __attribute__((weak, visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

// For code that scans the program's memory, which includes red zones and words being written.
#define READS_ANY_MEMORY __attribute__((no_sanitize("address", "thread")))

// Whether the library itself is built for ThreadSanitizer.
#ifdef __SANITIZE_THREAD__
constexpr bool UNDER_THREAD_SANITIZER = true;
#else
constexpr bool UNDER_THREAD_SANITIZER = false;
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define MICROSECOND_NS ((uint64_t)1000)
#define MILLISECOND_NS ((uint64_t)1000000)
#define SECOND_NS ((uint64_t)1000000000)

constexpr int WORD_BYTES = sizeof(uintptr_t);
constexpr int CACHE_LINE_BYTES = 64;

struct range {
  uintptr_t start, end;
};

static inline bool range_contains(struct range range, uintptr_t address) {
  return address - range.start < range.end - range.start;
}

static inline size_t min_size(size_t a, size_t b) {
  return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
  return a > b ? a : b;
}

// If the bounds cross, the result is `low`.
static inline size_t clamp_size(size_t value, size_t low, size_t high) {
  return max_size(low, min_size(value, high));
}

// a - b, or zero if that would be negative.
static inline size_t saturating_subtract(size_t a, size_t b) {
  return a > b ? a - b : 0;
}

static inline size_t divide_up(size_t value, size_t unit) {
  return (value + unit - 1) / unit;
}

static inline size_t round_up(size_t value, size_t unit) {
  return divide_up(value, unit) * unit;
}

static inline size_t round_down(size_t value, size_t unit) {
  return value / unit * unit;
}

// For words that another thread may change at the same time, where order does not matter.
#define LOAD_RELAXED(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE_RELAXED(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELAXED)
#define LOAD_ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(variable, value) __atomic_store_n(&(variable), (value), __ATOMIC_RELEASE)

static inline double clamp_ratio(double value, double low, double high) {
  return value < low ? low : value > high ? high : value;
}
