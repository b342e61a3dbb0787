// Runs the C compiler as a background process, one compilation at a time.
//
// The source, object, library and log are anonymous memory files, so no other user can open them
// and nothing remains after a crash. A forked worker inherits a compilation that is in progress.
#pragma once

#include <stdio.h>

enum compiler_status {
  COMPILER_RUNNING,
  COMPILER_SUCCEEDED,
  COMPILER_FAILED,
  COMPILER_CANCELLED, // An inherited compilation produced no library. Its owner may have exited.
};

// These return null or false on failure. The caller closes `source`.
FILE *compiler_create_source();
bool compiler_start(FILE *source);

// On success, stores the handle from dlopen in `*library`.
enum compiler_status compiler_poll(bool is_blocking, void **library);

// The cause of the last failure.
const char *compiler_get_error();
