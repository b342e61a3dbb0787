// Each other file here but replay.c is a libFuzzer target, with its inputs in corpus/NAME.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes);

// The views print, and only their faults are of interest.
static inline void discard_output(void) {
  static gboolean done;
  if (!done) done = freopen("/dev/null", "w", stdout) != nullptr;
}

// Input that is refused gets a reason.
static inline void require_result_or_error(const void *result, const GError *error) {
  g_assert_true(result ? !error : error && error->message[0]);
}

// A file in memory that holds the input. The caller closes it.
static inline int create_input_file(const uint8_t *bytes, size_t size_bytes) {
  int descriptor = memfd_create("input", MFD_CLOEXEC);
  g_assert_cmpint(pwrite(descriptor, bytes, size_bytes, 0), ==, size_bytes);
  return descriptor;
}
