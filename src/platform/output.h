// Writing output without raising a signal or blocking indefinitely, even on a full disk or a closed
// pipe.
#pragma once

#include "support/basics.h"

// Returns how much it wrote, with errno set if that is not all. It never raises SIGPIPE or SIGXFSZ,
// and times out on a non-blocking pipe that has taken nothing for `timeout_ns`.
size_t output_write(int descriptor, const void *data, size_t size_bytes, uint64_t timeout_ns);

// Writes the path with the process's id in place of each %p. If it has none, `needs_process_id`
// adds
// ".PID". Fails with ENAMETOOLONG.
bool output_expand_path(char *path, size_t capacity, const char *pattern, bool needs_process_id);
