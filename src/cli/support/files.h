// Checks on the file paths that the user gives.
#pragma once

#include <glib.h>

// Whether the path names a regular file that starts as SQLite's do, as a recording does.
bool file_is_database(const char *path);

// Whether both exist and are one file, by whatever links.
bool files_are_same(const char *first_path, const char *second_path);

// Refuses "-" where standard output will not do, which would otherwise become a file of that name.
[[nodiscard]] bool file_require_name(const char *path, GError **error);
