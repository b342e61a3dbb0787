// tine.h: heap dumps.
#include "runtime/embedder.h"
#include "tine.h"

bool tine_dump_heap(const char *path, unsigned flags) {
  if (!path) return report_error("a heap dump needs a path");
  if (flags & ~(unsigned)TINE_DUMP_CONTENTS) return report_error("unknown flags: %#x", flags);
  return dump_to_file(path, DUMP_BY_API, flags & TINE_DUMP_CONTENTS);
}
