// Finding the separate file that holds a stripped program's symbols.
//
// Only local files are tried, and one is accepted only if its build id or checksum matches.
#pragma once

#include "cli/process/elf/elf_file.h"

// The build id in hexadecimal, or NULL.
char *elf_file_get_build_id(const ElfFile *file);

// Looks under `root` (a process's "/proc/PID/root", or ""), and then on this machine. `path` is
// the file's own, as seen from that root.
ElfFile *debug_file_open(const ElfFile *file, const char *root, const char *path);
