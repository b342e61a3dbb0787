// The name by which a user knows a process, which is often not the kernel's name for it.
#pragma once

#include "cli/process/procfs/process.h"

// Its arguments, or its title if it has replaced them. Empty if it has none.
GStrv process_read_arguments(const Process *process);

// For an interpreter, the script or module that it runs: "gunicorn" for `python3 -m gunicorn`. For
// any other process, the first word of its command line, without a directory. NULL if it has none.
char *process_read_program_name(const Process *process);
char *program_name_parse(char *const *arguments);
