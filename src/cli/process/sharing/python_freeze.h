// Whether a CPython process has called gc.freeze(), read from its collector's state.
//
// The copied pages cannot tell: the collector and reference counts both undo their writes.
#pragma once

#include "cli/process/procfs/target.h"
#include "cli/support/record.h"

// Unknown if the state is not in the interpreter's static data, as in Python 3.9 and 3.10.
OptionalBool python_detect_freeze(const Target *target);
