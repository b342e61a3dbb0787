// What every file of cases includes.
#pragma once

#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "background_threads.h"
#include "case.h"
#include "process.h"
#include "tracker.h"
#include "undeclared.h"

// Marks a static variable that only the collector reads.
#define ROOT __attribute__((used))

// A kind whose objects are traced by `procedure`, which receives `environment`.
static inline int create_procedure_kind(GC_mark_proc procedure, GC_word environment) {
  GC_word descriptor = GC_MAKE_PROC(GC_new_proc(procedure), environment);
  return (int)GC_new_kind(GC_new_free_list(), descriptor, false, true);
}

static inline void assert_filled(const void *object, int byte, size_t size_bytes) {
  const unsigned char *bytes = object;
  if (size_bytes == 0) return;
  assert_int_equal(bytes[0], byte);
  assert_int_equal(memcmp(bytes, bytes + 1, size_bytes - 1), 0);
}
