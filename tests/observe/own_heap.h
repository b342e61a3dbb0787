// Dumps this process's heap, and reads that with the command's code.
#pragma once

#include "cli/heap_dump/graph.h"
#include "tine.h"

#include "../inspect/unit.h"

#include <unistd.h>

static inline char *dump_to_temporary_file(unsigned flags) {
  char *path;
  close(g_file_open_tmp(nullptr, &path, nullptr));
  assert_true(tine_dump_heap(path, flags));
  return path;
}

static inline Dump *dump_own_heap(void) {
  g_autofree char *path = dump_to_temporary_file(0);
  g_autoptr(GError) error = nullptr;
  Dump *dump = dump_open(path, &error);
  unlink(path);
  if (!dump) fail_msg("%s", error->message);
  return dump;
}
