#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

pid_t start_child(void (*body)(void)) {
  pid_t child = fork();
  assert_true(child >= 0);
  if (child > 0) return child;
  body();
  _exit(EXIT_SUCCESS);
}

int wait_for_child(pid_t child) {
  int status = 0;
  assert_int_equal(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
  return status;
}

void expect_success(pid_t child) {
  int status = wait_for_child(child);
  if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED_STATUS) _exit(SKIPPED_STATUS);
  assert_int_equal(status, 0);
}

void run_in_child(void (*body)(void)) {
  expect_success(start_child(body));
}

const char *read_file_text(int descriptor) {
  enum { CAPACITY_BYTES = 1 << 20 };
  static char *text;
  if (!text) text = malloc(CAPACITY_BYTES);
  ssize_t length = pread(descriptor, text, CAPACITY_BYTES - 1, 0);
  assert_true(length >= 0);
  text[length] = '\0';
  return text;
}

const char *capture_output(void (*body)(void), int expected_status) {
  int output = memfd_create("output", MFD_CLOEXEC);
  pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    body();
    exit(EXIT_SUCCESS);
  }
  int status = wait_for_child(child) & ~WCOREFLAG;
  const char *text = read_file_text(output);
  close(output);
  if (status != expected_status) (void)fputs(text, stderr);
  assert_int_equal(status, expected_status);
  return text;
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("\"%s\" is missing from:\n%s", part, text);
}

size_t count_occurrences(const char *text, const char *part) {
  size_t count = 0;
  for (const char *at = strstr(text, part); at; at = strstr(at + 1, part)) count++;
  return count;
}

pthread_t start_unknown_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, nullptr, body, argument), 0);
  return thread;
}

void *join_unknown_thread(pthread_t thread) {
  void *result = nullptr;
  assert_int_equal(pthread_join(thread, &result), 0);
  return result;
}

sem_t *create_semaphore(void) {
  sem_t *event =
      mmap(nullptr, sizeof *event, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(sem_init(event, true, 0), 0);
  return event;
}

void wait_on_semaphore(sem_t *event) {
  assert_int_equal(TEMP_FAILURE_RETRY(sem_wait(event)), 0);
}

static size_t read_field(const char *path, const char *field) {
  case_skip_if_emulated("the process's memory statistics include the emulator's");
  int file = open(path, O_RDONLY | O_CLOEXEC);
  const char *line = strstr(read_file_text(file), field);
  close(file);
  assert_non_null(line);
  return strtoul(strchr(line, ':') + 1, nullptr, 10);
}

size_t read_status_field(const char *field) {
  return read_field("/proc/self/status", field);
}

size_t read_resident_bytes(void) {
  return read_field("/proc/self/smaps_rollup", "Rss:") * KIB;
}

size_t read_peak_resident_bytes(void) {
  return read_status_field("VmHWM") * KIB;
}

size_t read_private_dirty_bytes(void) {
  return read_field("/proc/self/smaps_rollup", "Private_Dirty:") * KIB;
}
