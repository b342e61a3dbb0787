#include "platform/process_status.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"

static struct owned_file status_file;
static uint64_t owner_process_id; // As the file spells it, which depends on /proc's namespace.

struct parser {
  struct process_status *status;
  uint64_t process_id;
  size_t line_count;
  bool has_seccomp_mode;
};

static bool parse_field(const char *line, const char *name, int base, uint64_t *value) {
  if (*line != *name || strncmp(line, name, strlen(name)) != 0) return false;
  *value = strtoull(line + strlen(name), nullptr, base);
  return true;
}

static bool parse_line(char *line, void *context) {
  struct parser *parser = context;
  struct process_status *status = parser->status;
  if (!parser->line_count++) return strncmp(line, "Name:", strlen("Name:")) == 0;
  if (parser->has_seccomp_mode) { // Before Linux 5.9 there is no count, and the mode stands in.
    parse_field(line, "Seccomp_filters:", 10, &status->seccomp_filter_count);
    return false;
  }
  parse_field(line, "Tgid:", 10, &parser->process_id);
  parse_field(line, "FDSize:", 10, &status->descriptor_table_size);
  parse_field(line, "VmSize:", 10, &status->size_kib);
  status->has_memory_fields |= parse_field(line, "VmPin:", 10, &status->pinned_kib);
  parse_field(line, "VmData:", 10, &status->data_kib);
  parse_field(line, "VmStk:", 10, &status->stack_kib);
  parse_field(line, "Threads:", 10, &status->thread_count);
  parse_field(line, "CapPrm:", 16, &status->permitted_capabilities);
  parser->has_seccomp_mode = parse_field(line, "Seccomp:", 10, &status->seccomp_filter_count);
  return true;
}

bool process_status_open(void) {
  owned_file_close(&status_file);
  owner_process_id = 0;
  return owned_file_adopt(&status_file, file_open("/proc/self/status", O_RDONLY, 0));
}

// The content proves that the descriptor is still ours. pread leaves another file as it was.
bool process_status_read(struct process_status *status) {
  *status = (struct process_status){};
  struct parser parser = {.status = status};
  if (!status_file.descriptor ||
      !file_each_descriptor_line(status_file.descriptor, parse_line, &parser) || !parser.process_id)
    return false;
  if (!owner_process_id) owner_process_id = parser.process_id;
  return parser.process_id == owner_process_id;
}

bool process_status_read_thread(struct process_status *status) {
  *status = (struct process_status){};
  return file_each_line("/proc/thread-self/status", parse_line, &(struct parser){.status = status});
}
