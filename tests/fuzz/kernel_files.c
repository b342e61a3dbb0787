// The library's readers of /proc and cgroup files. The input is a set of files, as `tail -n+1`
// prints them: each follows a line "==> NAME <==", and stands for every path that ends in /NAME.
//
// The linker sends the library's calls of file_each_line here.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "diagnostics/dump_process.h"
#include "fuzz.h"
#include "platform/files.h"
#include "platform/limits.h"
#include "platform/memory.h"
#include "platform/process_status.h"

enum { LINE_LIMIT_BYTES = 4096 };

struct text {
  const char *start, *end;
};

static struct text input;

static const char *find(struct text text, const char *part) {
  return memmem(text.start, (size_t)(text.end - text.start), part, strlen(part));
}

static bool find_file(const char *path, struct text *file) {
  g_autofree char *heading = g_strconcat("==> ", strrchr(path, '/') + 1, " <==\n", nullptr);
  const char *found = find(input, heading);
  if (!found) return false;
  *file = (struct text){found + strlen(heading), input.end};
  const char *next = find(*file, "\n==> ");
  if (next) file->end = next;
  return true;
}

struct reading {
  struct text unread;
  file_line_fn visit;
  void *context;
  bool stopped;
};

// A read past the copy's end faults, even in a libc function that no sanitizer watches.
static char *guarded_copy(const char *line) {
  enum { HALF_BYTES = 64 * KIB };
  static char *guard;
  if (!guard) {
    guard = (char *)mapping_create(2 * HALF_BYTES) + HALF_BYTES;
    g_assert_true(mprotect(guard, HALF_BYTES, PROT_NONE) == 0);
  }
  size_t size_bytes = strlen(line) + 1;
  return memcpy(guard - size_bytes, line, size_bytes);
}

// Checks that the line is the next one of the file, and passes it on.
static bool visit_copy(char *line, void *context) {
  struct reading *reading = context;
  const char *newline = find(reading->unread, "\n"), *end = newline ? newline : reading->unread.end;
  g_assert_true(newline || end - reading->unread.start >= LINE_LIMIT_BYTES);
  size_t length =
      strnlen(reading->unread.start, MIN(end - reading->unread.start, LINE_LIMIT_BYTES));
  g_assert_cmpmem(line, strlen(line), reading->unread.start, length);
  reading->unread.start = newline ? newline + 1 : end;
  reading->stopped = !reading->visit(guarded_copy(line), reading->context);
  return !reading->stopped;
}

bool __wrap_file_each_line(const char *path, file_line_fn visit, void *context) {
  struct reading reading = {.visit = visit, .context = context};
  if (!find_file(path, &reading.unread)) return false;
  int file = memfd_create("input", 0);
  size_t size_bytes = (size_t)(reading.unread.end - reading.unread.start);
  g_assert_true(file_write(file, reading.unread.start, size_bytes));
  g_assert_true(file_each_descriptor_line(file, visit_copy, &reading));
  g_assert_true(reading.stopped || !find(reading.unread, "\n"));
  close(file);
  return true;
}

static void dump_mappings(void) {
  struct dump_stream stream;
  g_assert_true(dump_stream_reserve());
  int sink = open("/dev/null", O_WRONLY);
  dump_stream_begin(&stream, sink, 1, 0);
  dump_process(&stream, 0);
  close(sink);
  g_assert_cmpint(stream.error, ==, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  input = (struct text){(const char *)bytes, (const char *)bytes + size_bytes};
  struct text file;
  size_t headroom_bytes = limits_get_memory_headroom_bytes();
  g_assert_true(headroom_bytes == SIZE_MAX || find_file("/mountinfo", &file));
  g_assert_cmpuint(limits_get_cpu_count(), >=, 1);
  struct process_status status;
  g_assert_true(!process_status_read_thread(&status) || !status.has_memory_fields ||
                find(input, "VmPin:"));
  uintptr_t address = (uintptr_t)&status;
  g_assert_cmpuint(memory_find_mapping_end(address), >, address);
  dump_mappings();
  return 0;
}
