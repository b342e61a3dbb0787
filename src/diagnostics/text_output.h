// Unbuffered text output for a front end's own logs and listings.
//
// It takes no lock of libc and is no cancellation point, so it is safe in a pause. Failed writes
// are ignored.
#pragma once

#include "support/basics.h"

// In place of a descriptor: the file that text_output_open_file opened.
constexpr int TEXT_OUTPUT_FILE = -1;

// Under the heap lock. Opens the file for appending, or fails with errno set.
[[nodiscard]] bool text_output_open_file(const char *path);

void text_output_write(int descriptor, const char *text, size_t length);

// Under the heap lock. Visits each line of /proc/self/maps, without its newline.
void text_output_each_mapping(void (*visit)(const char *line));
