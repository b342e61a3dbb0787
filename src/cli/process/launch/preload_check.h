// Detects from a program's file that LD_PRELOAD will have no effect on it.
//
// Only what is certain is reported: a file that cannot be read or understood has no blocker.
#pragma once

// Returns a phrase such as "/bin/x is statically linked" (free with g_free), or NULL. A script is
// checked through its interpreter.
char *preload_find_blocker(const char *path);
