#include "diagnostics/dump_process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/memory.h"
#include "platform/modules.h"

// A line starts with "START-END PERMISSIONS OFFSET", and nothing before a path has a slash.
static bool dump_mapping(char *line, void *stream) {
  const char *path = strchr(line, '/');
  if (!path) return true;
  dump_number(stream, 1);
  dump_number(stream, strtoul(line, &line, 16));
  dump_number(stream, strtoul(line + 1, &line, 16));
  dump_number(stream, strtoul(line + strnlen(line, strlen(" rwxp ")), nullptr, 16));
  dump_text(stream, path);
  return true;
}

static struct range find_build_id(struct range notes, size_t alignment) {
  while (notes.start + sizeof(ElfW(Nhdr)) <= notes.end) {
    const ElfW(Nhdr) *record = (const void *)notes.start;
    uintptr_t body = round_up((uintptr_t)(record + 1) + record->n_namesz, alignment);
    if (record->n_type == NT_GNU_BUILD_ID && body + record->n_descsz <= notes.end &&
        record->n_namesz == sizeof "GNU" && memcmp(record + 1, "GNU", sizeof "GNU") == 0)
      return (struct range){body, body + record->n_descsz};
    notes.start = round_up(body + record->n_descsz, alignment);
  }
  return (struct range){0};
}

READS_ANY_MEMORY static void dump_module(const struct module_image *module, void *stream) {
  struct range image = {UINTPTR_MAX, 0}, build_id = {0};
  for (const ElfW(Phdr) *segment = module->segments;
       segment < module->segments + module->segment_count; segment++) {
    uintptr_t start = module->load_bias + segment->p_vaddr;
    struct range range = {start, start + segment->p_memsz};
    if (segment->p_type == PT_LOAD)
      image = (struct range){min_size(image.start, start), max_size(image.end, range.end)};
    if (segment->p_type == PT_NOTE && !build_id.start && memory_is_readable(range))
      build_id = find_build_id(range, segment->p_align == 8 ? 8 : 4);
  }
  dump_number(stream, 1);
  dump_number(stream, image.start);
  dump_number(stream, image.end);
  dump_number(stream, module->load_bias);
  dump_bytes(stream, (const void *)build_id.start, build_id.end - build_id.start);
  dump_text(stream, module->path);
}

void dump_process(struct dump_stream *stream, enum dump_reason reason) {
  dump_number(stream, (uint64_t)getpid());
  dump_text(stream, program_invocation_short_name);
  dump_number(stream, clock_read_ns(CLOCK_REALTIME) / SECOND_NS);
  dump_number(stream, reason);
  file_each_line("/proc/thread-self/maps", dump_mapping, stream);
  dump_number(stream, DUMP_LIST_END);
  modules_each_image(dump_module, stream);
  dump_number(stream, DUMP_LIST_END);
}

// A pause may not use stdio, so the path is spelled backward from its end.
void dump_thread(struct dump_stream *stream, pid_t thread) {
  static const char directory[] = "/proc/self/task/";
  char buffer[48], name[32], *path = buffer + sizeof buffer - sizeof "/comm";
  strcpy(path, "/comm");
  for (pid_t rest = thread; rest > 0; rest /= 10) *--path = (char)('0' + rest % 10);
  for (size_t i = strlen(directory); i > 0;) *--path = directory[--i];
  int descriptor = thread ? file_open(path, O_RDONLY, 0) : -1;
  ssize_t length = descriptor < 0 ? 0 : file_read_at(descriptor, name, sizeof name, 0);
  if (descriptor >= 0) file_close(descriptor);
  dump_number(stream, (uint64_t)thread);
  dump_bytes(stream, name, length > 0 ? (size_t)length - 1 : 0); // Without its newline.
}
