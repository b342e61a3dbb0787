// Writes a recording. Each sample is one transaction and is in the main file when the call
// returns, so a kill or a full disk loses at most the sample being written. While another
// connection holds the write lock, samples are queued in memory.
#pragma once

#include "cli/process/sampler.h"

typedef struct RecordingWriter RecordingWriter;

typedef struct {
  const char *path;
  const char *target;
  bool appends;           // An existing recording is migrated and continued, not refused.
  bool records_arguments; // Whole command lines are stored, which may hold secrets.
} RecordingOptions;

// When it appends, it makes `sampler`, which has taken no sample yet, continue the recording's
// times and process ids.
RecordingWriter *recording_writer_open(const RecordingOptions *options, Sampler *sampler,
                                       GError **error);

[[nodiscard]] bool recording_writer_add(RecordingWriter *writer, const Sampler *sampler,
                                        GError **error);

// Waits for the write lock if samples are queued, and fails if they cannot be written.
[[nodiscard]] bool recording_writer_flush(RecordingWriter *writer, GError **error);

void recording_writer_close(RecordingWriter *writer);

// Closes a recording that nothing was added to, and deletes it if this writer created it.
void recording_writer_discard(RecordingWriter *writer);
