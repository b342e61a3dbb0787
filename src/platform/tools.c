#include "platform/tools.h"

#include "platform/libc.h"
#include "platform/memory.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_DEFINED(start, size_bytes) ((void)(start), (void)(size_bytes))
#define VALGRIND_DISABLE_ERROR_REPORTING
#define VALGRIND_ENABLE_ERROR_REPORTING
#endif

WEAK_IMPORT void *__asan_get_current_fake_stack(void);
WEAK_IMPORT void *__asan_addr_is_in_fake_stack(void *stack, void *address, void **start,
                                               void **end);

WEAK_IMPORT void __tsan_init(void);

bool tools_has_valgrind;

bool tools_has_thread_sanitizer(void) {
  return __tsan_init != nullptr;
}

[[gnu::constructor(101)]] static void detect_valgrind(void) {
  tools_has_valgrind = RUNNING_ON_VALGRIND;
}

void tools_declare_defined(struct range range) {
  if (tools_has_valgrind) VALGRIND_MAKE_MEM_DEFINED(range.start, range.end - range.start);
}

void tools_suppress_reports(void) {
  VALGRIND_DISABLE_ERROR_REPORTING;
}

void tools_resume_reports(void) {
  VALGRIND_ENABLE_ERROR_REPORTING;
}

READS_ANY_MEMORY void tools_copy_unchecked(uintptr_t *to, const uintptr_t *from, size_t count) {
  tools_suppress_reports();
  for (size_t i = 0; i < count; i++) to[i] = LOAD_RELAXED(from[i]);
  tools_resume_reports();
  tools_declare_defined((struct range){(uintptr_t)to, (uintptr_t)(to + count)});
}

void *tools_get_fake_stack(void) {
  return __asan_get_current_fake_stack ? __asan_get_current_fake_stack() : nullptr;
}

READS_ANY_MEMORY void tools_each_fake_frame(void *fake_stack, struct range words,
                                            void (*visit)(struct range, void *), void *context) {
  // It is unmapped when its thread or coroutine ends, which is before the collector is notified.
  uintptr_t header = (uintptr_t)fake_stack;
  if (!header || !memory_is_readable((struct range){header, header + WORD_BYTES})) return;
  for (uintptr_t word = round_up(words.start, WORD_BYTES); word + WORD_BYTES <= words.end;
       word += WORD_BYTES) {
    void *start, *end;
    if (__asan_addr_is_in_fake_stack(fake_stack, *(void **)word, &start, &end))
      visit((struct range){(uintptr_t)start, (uintptr_t)end}, context);
  }
}
