// The file for a command's result. It appears whole or not at all, and never in place of a
// recording.
#pragma once

#include "support/atomic_file.h"

#include <glib.h>
#include <stdio.h>

typedef struct {
  FILE *stream; // NULL once committed.
  struct atomic_file file;
  char *path;
} OutputFile;

// Only its owner can read the file.
OutputFile *output_file_create(const char *path, GError **error);

// Reports any write that has failed.
[[nodiscard]] bool output_file_commit(OutputFile *output, GError **error);

void output_file_free(OutputFile *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

// Writes text that is meant for others, so the umask decides who can read it. A `path` of NULL or
// "-" is standard output, and a device or a pipe is simply written to. None of `inputs` is
// replaced.
[[nodiscard]] bool output_file_publish(const char *path, const GString *text, char *const *inputs,
                                       GError **error);
