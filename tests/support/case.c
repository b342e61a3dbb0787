#include "case.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process.h"

enum { TIME_LIMIT_S = 120, SCRUBBED_BYTES = 16 << 10 };

static struct test_case *cases, **cases_end = &cases;
static size_t case_count, selected_count, skipped_count;
static volatile pid_t running_case;

// A case leaves its memory to the end of its process, and may set a signal stack of its own.
const char *__asan_default_options(void) {
  return "detect_leaks=0:use_sigaltstack=0";
}

// AddressSanitizer prints this line in any program that switches stacks.
static const char *skip_sanitizer_notice(const char *text) {
  const char *notice = strstr(text, "ASan doesn't fully support makecontext");
  const char *line_end = strchr(text, '\n');
  return notice && line_end && notice < line_end ? line_end + 1 : text;
}

void case_add(struct test_case *test_case) {
  *cases_end = test_case;
  cases_end = &test_case->next;
  case_count++;
}

void case_skip(const char *reason) {
  (void)fprintf(stderr, "%s\n", reason);
  _exit(SKIPPED_STATUS);
}

void case_skip_if_emulated(const char *reason) {
  if (getenv("TEST_EMULATOR")) case_skip(reason);
}

void case_skip_if_sanitized(const char *reason) {
#ifdef __SANITIZE_ADDRESS__
  case_skip(reason);
#endif
  (void)reason;
}

void case_skip_on_musl([[maybe_unused]] const char *reason) {
#ifndef __GLIBC__
  case_skip(reason);
#endif
}

void case_skip_if_static(void) {
  if (!getauxval(AT_BASE)) case_skip("a static program has no dynamic loader");
}

void case_require_write_tracking(void) {
  enum { FEATURE_WP_ASYNC = 1 << 15 }; // Linux 6.7; Debian 12's headers lack it.
  case_skip_if_emulated("qemu-user has no userfaultfd");
  if (read_status_field("Seccomp")) case_skip("a seccomp filter may forbid userfaultfd");
  int file = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
  struct uffdio_api api = {.api = UFFD_API, .features = FEATURE_WP_ASYNC};
  if (file < 0 || ioctl(file, UFFDIO_API, &api) != 0) case_skip("the kernel cannot track writes");
  close(file);
}

OWN_FRAME void scrub_stack(void) {
  char below[SCRUBBED_BYTES];
  explicit_bzero(below, sizeof below);
}

// Each case leads a process group, so this also ends the children that a failed case left behind.
static void end_running_case(int) {
  kill(-running_case, SIGKILL);
}

[[noreturn]] static void execute(const struct test_case *test_case, int stderr_file) {
  setpgid(0, 0);
  dup2(stderr_file, STDERR_FILENO);
  char *pairs = strdup(test_case->environment ? test_case->environment : "");
  for (char *pair = strtok(pairs, " "); pair; pair = strtok(nullptr, " ")) putenv(pair);
  const char *emulator = getenv("TEST_EMULATOR");
  if (emulator)
    execlp(emulator, emulator, realpath("/proc/self/exe", nullptr), "--case", test_case->name,
           nullptr);
  else
    execl("/proc/self/exe", program_invocation_name, "--case", test_case->name, nullptr);
  perror("exec");
  _exit(EXIT_FAILURE);
}

static void run_in_new_process(void **state) {
  int stderr_file = memfd_create("stderr", MFD_CLOEXEC);
  running_case = fork();
  if (running_case == 0) execute(*state, stderr_file);
  assert_true(running_case > 0);
  alarm(TIME_LIMIT_S);
  int status = wait_for_child(running_case);
  alarm(0);
  end_running_case(0);

  const char *error_text = skip_sanitizer_notice(read_file_text(stderr_file));
  close(stderr_file);
  (void)fputs(error_text, stderr);
  // qemu 7.2 fails an assertion of its own when the child of a threaded process starts a thread.
  if ((WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED_STATUS) ||
      strstr(error_text, "qemu_plugin_vcpu_init_hook")) {
    skipped_count++;
    skip();
  }
  if (WIFSIGNALED(status)) fail_msg("the case ended with: %s", strsignal(WTERMSIG(status)));
  assert_int_equal(status, 0);
  assert_int_equal(strlen(error_text), 0);
}

static int run_group(const char *group, bool on_peer) {
  struct CMUnitTest tests[case_count];
  size_t count = 0, defined_count = 0, length = strlen(group);
  for (struct test_case *each = cases; each; each = each->next) {
    if (strncmp(each->file, group, length) != 0 || strcmp(each->file + length, ".c") != 0) continue;
    defined_count++;
    if (on_peer && each->tine_only) continue;
    tests[count++] = (struct CMUnitTest){
        .name = each->name, .test_func = run_in_new_process, .initial_state = each};
  }
  if (!defined_count) return (void)fprintf(stderr, "the group %s has no cases\n", group), 1;
  selected_count += count;
  return _cmocka_run_group_tests(group, tests, count, nullptr, nullptr);
}

static int run_here(const char *name) {
  setenv("CMOCKA_TEST_ABORT", "1", true);
  for (struct test_case *each = cases; each; each = each->next) {
    if (strcmp(each->name, name) != 0) continue;
    each->run();
    return EXIT_SUCCESS;
  }
  (void)fprintf(stderr, "no case is named %s\n", name);
  return EXIT_FAILURE;
}

int main(int count, char **arguments) {
  if (count == 3 && strcmp(arguments[1], "--case") == 0) return run_here(arguments[2]);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = end_running_case}, nullptr);
  bool on_peer = count > 1 && strcmp(arguments[1], "--peer") == 0;
  if (on_peer && dlsym(RTLD_DEFAULT, "tine_get_stats"))
    return (void)fputs("--peer needs Boehm's libgc, but tine is loaded\n", stderr), EXIT_FAILURE;
  int failures = 0;
  for (int i = 1 + on_peer; i < count; i++) failures += run_group(arguments[i], on_peer);
  if (!selected_count) (void)fputs("no case was selected\n", stderr);
  if (failures || !selected_count) return EXIT_FAILURE;
  return skipped_count ? SKIPPED_STATUS : EXIT_SUCCESS;
}
