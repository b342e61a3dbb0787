#include "cli/support/output_file.h"

#include "cli/support/error.h"
#include "cli/support/files.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_to_write(const char *path, GError **error) {
  bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
  g_set_error(error, CLI_ERROR, is_full ? CLI_ERROR_NO_SPACE : CLI_ERROR_FAILED,
              "cannot write %s: %s", path, atomic_file_describe_error(errno));
  return false;
}

static void ignore_signal(int signal) {
  (void)signal;
}

OutputFile *output_file_create(const char *path, GError **error) {
  if (!file_require_name(path, error)) return nullptr;
  if (file_is_database(path)) {
    fail(error, "%s is a recording or another database, and is never overwritten", path);
    return nullptr;
  }
  // A limit on file sizes is then an error like any other. Unlike SIG_IGN, exec undoes this.
  signal(SIGXFSZ, ignore_signal);
  g_autoptr(OutputFile) output = g_new0(OutputFile, 1);
  output->path = g_strdup(path);
  if (atomic_file_create(&output->file, output->path)) {
    int descriptor = dup(output->file.descriptor);
    if (descriptor >= 0) output->stream = fdopen(descriptor, "w");
    if (!output->stream) atomic_file_close(&output->file, false);
  }
  if (output->stream) return g_steal_pointer(&output);
  fail_to_write(path, error);
  return nullptr;
}

bool output_file_commit(OutputFile *output, GError **error) {
  bool is_complete = !ferror(output->stream);
  is_complete &= fclose(g_steal_pointer(&output->stream)) == 0;
  return atomic_file_close(&output->file, is_complete) || fail_to_write(output->path, error);
}

void output_file_free(OutputFile *output) {
  if (!output) return;
  if (output->stream) {
    fclose(output->stream);
    atomic_file_close(&output->file, false);
  }
  g_free(output->path);
  g_free(output);
}

static bool write_to_stream(FILE *stream, const GString *text) {
  return fwrite(text->str, 1, text->len, stream) == text->len && fflush(stream) == 0;
}

static bool write_to_device(const char *path, const GString *text, GError **error) {
  FILE *stream = fopen(path, "we");
  bool written = (stream && write_to_stream(stream, text)) || fail_to_write(path, error);
  if (stream) fclose(stream);
  return written;
}

static bool replace_file(const char *path, const GString *text, GError **error) {
  g_autoptr(OutputFile) output = output_file_create(path, error);
  if (!output) return false;
  mode_t mask = umask(0);
  umask(mask);
  fchmod(output->file.descriptor, DEFFILEMODE & ~mask);
  write_to_stream(output->stream, text);
  return output_file_commit(output, error);
}

bool output_file_publish(const char *path, const GString *text, char *const *inputs,
                         GError **error) {
  if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
    return write_to_stream(stdout, text) || fail_to_write("the output", error);
  for (; *inputs; inputs++)
    if (files_are_same(path, *inputs))
      return fail(error, "%s is the input, and is never overwritten", path);
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) return write_to_device(path, text, error);
  // A link stays, and the file that it leads to is replaced.
  bool is_link = exists && g_file_test(path, G_FILE_TEST_IS_SYMLINK);
  g_autofree char *target = is_link ? realpath(path, nullptr) : nullptr;
  return replace_file(target ?: path, text, error);
}
