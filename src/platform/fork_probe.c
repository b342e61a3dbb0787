#include "platform/fork_probe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "platform/files.h"
#include "platform/memory.h"

// Positions in /proc/PID/stat, counted from the field after the command name.
constexpr unsigned MINOR_FAULTS_FIELD = 8;
constexpr unsigned MAJOR_FAULTS_FIELD = 10;

static volatile uint64_t *probe_page;

void fork_probe_arm(void) {
  if (!probe_page && (probe_page = mapping_create(mapping_get_page_bytes()))) {
    // khugepaged would replace a write-protected page with a writable copy.
    uintptr_t start = (uintptr_t)probe_page;
    memory_allow_huge_pages((struct range){start, start + mapping_get_page_bytes()}, false);
  }
  if (probe_page) *probe_page = 1;
}

// Returns zero on failure.
static uint64_t read_fault_count(int descriptor) {
  char text[512];
  ssize_t length = file_read_at(descriptor, text, sizeof text - 1, 0);
  text[length > 0 ? length : 0] = '\0';
  const char *field = strrchr(text, ')');
  uint64_t count = 1;
  for (unsigned index = 1; index <= MAJOR_FAULTS_FIELD; index++) {
    if (!field || !(field = strchr(field + 1, ' '))) return 0;
    if (index == MINOR_FAULTS_FIELD || index == MAJOR_FAULTS_FIELD)
      count += strtoull(field, nullptr, 10);
  }
  return count;
}

bool fork_probe_may_have_forked(void) {
  bool was_armed = probe_page;
  int descriptor = file_open("/proc/thread-self/stat", O_RDONLY, 0);
  read_fault_count(descriptor); // Takes any faults that reading itself causes.
  uint64_t before_count = read_fault_count(descriptor);
  fork_probe_arm();
  uint64_t after_count = read_fault_count(descriptor);
  if (descriptor >= 0) file_close(descriptor);
  // A kernel that counts no faults, as an emulated one may not, proves nothing.
  return !was_armed || before_count <= 1 || after_count != before_count;
}
