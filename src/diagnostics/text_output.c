#include "diagnostics/text_output.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "mutator/heap_lock.h"
#include "platform/files.h"

static struct owned_file output_file;
static char output_path[PATH_MAX];

static bool open_for_appending(const char *path) {
  return owned_file_adopt(&output_file, file_open(path, O_WRONLY | O_APPEND | O_CREAT, 0666));
}

bool text_output_open_file(const char *path) {
  if (!open_for_appending(path)) return false;
  if (!realpath(path, output_path)) snprintf(output_path, sizeof output_path, "%s", path);
  return true;
}

void text_output_write(int descriptor, const char *text, size_t length) {
  if (descriptor != TEXT_OUTPUT_FILE) return (void)file_write(descriptor, text, length);
  HOLD_HEAP_LOCK;
  // The program may have closed the descriptor, or changed its directory, since the last write.
  if (owned_file_get_descriptor(&output_file) >= 0 || open_for_appending(output_path))
    file_write(output_file.descriptor, text, length);
}

static bool forward_line(char *line, void *context) {
  void (**visit)(const char *) = context;
  (*visit)(line);
  return true;
}

void text_output_each_mapping(void (*visit)(const char *line)) {
  file_each_line("/proc/self/maps", forward_line, &visit);
}
