// sprig: a small dynamic language on tine. See README.md here, and docs/embedding.md.

// The main thread holds no objects. tine's pthread_create would attach it, and every collection
// would then have to stop it.
#define TINE_NO_THREAD_WRAPPERS

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "builtins.h"
#include "jit.h"
#include "parser.h"
#include "specialise.h"
#include "text.h"

static const char usage[] =
    "usage: sprig [OPTION...] FILE [ARGUMENT...]\n"
    "  --jit              compile hot functions and loops with the C compiler ($CC)\n"
    "  --generic          do not specialise operators, calls or inline caches\n"
    "For testing the JIT; each implies --jit:\n"
    "  --jit-log          report each compilation on stderr\n"
    "  --jit-eager=N      compile all code synchronously at call or iteration N\n"
    "  --jit-fail-guards  force a quarter of the guards in compiled code to fail\n";

static struct string *read_source(const char *path) {
  FILE *file = fopen(path, "re");
  if (!file) err(2, "cannot open %s", path);
  struct text text = {};
  char buffer[4096];
  while (!feof(file)) {
    text_append(&text, buffer, fread(buffer, 1, sizeof buffer, file));
    if (ferror(file)) err(2, "cannot read %s", path);
  }
  fclose(file);
  return (struct string *)text_to_string(&text);
}

// `argument` is the tail of argv that starts with the file name.
static void *run_program(void *argument) {
  char **arguments = argument;
  errors_init(arguments[0]);
  heap_init();
  strings_init();
  if (jit_options.is_enabled) jit_init();
  builtins_init(arguments + 1);
  struct string *source = read_source(arguments[0]);
  struct code *program = parse_program(source->bytes, source->length);
  call_value((value)new_function(program, nullptr), nullptr, 0);
  if (fflush(stdout) != 0 || ferror(stdout)) err(1, "cannot write the output");
  exit(0);
}

static uint64_t parse_positive_count(const char *text) {
  char *end;
  long long count = strtoll(text, &end, 10);
  if (*end || count < 1) errx(2, "--jit-eager needs a positive integer, not '%s'", text);
  return count;
}

static bool parse_option(const char *option) {
  static const char eager_prefix[] = "--jit-eager=";
  if (strcmp(option, "--generic") == 0) {
    is_specialisation_enabled = false;
    return true;
  }
  if (strcmp(option, "--jit-log") == 0)
    jit_options.is_logging = true;
  else if (strncmp(option, eager_prefix, strlen(eager_prefix)) == 0)
    jit_options.eager_threshold = parse_positive_count(option + strlen(eager_prefix));
  else if (strcmp(option, "--jit-fail-guards") == 0)
    jit_options.injects_guard_failures = true;
  else if (strcmp(option, "--jit") != 0)
    return false;
  jit_options.is_enabled = true;
  return true;
}

int main(int, char **argv) {
  char **arguments = argv + 1;
  while (*arguments && parse_option(*arguments)) arguments++;
  if (*arguments && strcmp(*arguments, "--help") == 0) return fputs(usage, stdout), 0;
  if (!*arguments || **arguments == '-') return fputs(usage, stderr), 2;

  // The main thread's stack is too small for MAX_CALL_DEPTH calls.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, get_stack_size_bytes());
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, run_program, (void *)arguments);
  if (error) errx(2, "cannot create the interpreter thread: %s", strerror(error));
  pthread_join(thread, nullptr);
}
