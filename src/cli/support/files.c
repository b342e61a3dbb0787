#include "cli/support/files.h"

#include "cli/support/error.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool file_is_database(const char *path) {
  static const char magic[] = "SQLite format 3";
  char start[sizeof magic] = "";
  FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : nullptr;
  if (!file) return false;
  bool matches =
      fread(start, sizeof start, 1, file) == 1 && memcmp(start, magic, sizeof magic) == 0;
  fclose(file);
  return matches;
}

bool files_are_same(const char *first_path, const char *second_path) {
  struct stat first, second;
  return stat(first_path, &first) == 0 && stat(second_path, &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool file_require_name(const char *path, GError **error) {
  return !g_str_equal(path, "-") ||
         fail_usage(error, "this cannot go to standard output; give a file's name in place of '-'");
}
