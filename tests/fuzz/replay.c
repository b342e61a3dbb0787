// Gives each file in a directory to a fuzz target, without libFuzzer.
#include <stdlib.h>

#include "fuzz.h"

int main(int count, char **arguments) {
  g_assert_cmpint(count, ==, 2);
  g_autoptr(GDir) directory = g_dir_open(arguments[1], 0, nullptr);
  g_assert_nonnull(directory);
  size_t replayed = 0;
  for (const char *name; (name = g_dir_read_name(directory)); replayed++) {
    g_autofree char *path = g_build_filename(arguments[1], name, nullptr), *bytes = nullptr;
    size_t size_bytes;
    g_printerr("%s\n", name);
    g_assert_true(g_file_get_contents(path, &bytes, &size_bytes, nullptr));
    LLVMFuzzerTestOneInput((const uint8_t *)bytes, size_bytes);
  }
  return replayed ? EXIT_SUCCESS : EXIT_FAILURE;
}
