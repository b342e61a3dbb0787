#include "libgc/messages.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libgc/adapter.h"

enum stream { STREAM_ERRORS, STREAM_OUTPUT, STREAM_LOG, STREAM_COUNT };
constexpr size_t WARNING_BYTES = 400;
constexpr size_t PRINTED_BYTES = 1024;

static int descriptors[STREAM_COUNT] = {STDERR_FILENO, STDOUT_FILENO, STDERR_FILENO};
static THREAD_LOCAL enum stream report_stream;
static bool logs_collections;

static void write_to(enum stream stream, const char *text, size_t length) {
  text_output_write(LOAD_RELAXED(descriptors[stream]), text, length);
}

static void write_report(const char *text, size_t length) {
  write_to(report_stream, text, length);
}

#define PRINTER(name, stream)                                                                      \
  void name(const char *format, ...) {                                                             \
    char text[PRINTED_BYTES] = "";                                                                 \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof text, format, arguments);                                               \
    va_end(arguments);                                                                             \
    write_to(stream, text, strlen(text));                                                          \
  }

PRINTER(GC_printf, STREAM_OUTPUT)
PRINTER(GC_err_printf, STREAM_ERRORS)
PRINTER(GC_log_printf, STREAM_LOG)

void GC_set_log_fd(int descriptor) {
  if (descriptor >= 0) STORE_RELAXED(descriptors[STREAM_LOG], descriptor);
}

void libgc_log_to_file(const char *path, bool everything) {
  if (!text_output_open_file(path))
    return report_warning("ignoring GC_LOG_FILE: cannot open it: %m");
  for (enum stream stream = everything ? 0 : STREAM_LOG; stream < STREAM_COUNT; stream++)
    descriptors[stream] = TEXT_OUTPUT_FILE;
}

static void print_summary_to(enum stream stream) {
  tine_stats stats = statistics_read();
  report_stream = stream;
  summary_print(&stats);
  report_stream = STREAM_ERRORS;
}

void libgc_print_summary(void) {
  print_summary_to(STREAM_OUTPUT);
}

static void log_collection(const struct event *event) {
  if (event->kind != EVENT_PAUSE || event->collection == COLLECTION_NONE) return;
  GC_log_printf("tine: GC #%lu: %s collection, %zu KiB to %zu KiB, heap %zu KiB, paused %.3f ms\n",
                (unsigned long)GC_gc_no, event->collection == COLLECTION_MINOR ? "young" : "full",
                event->before_bytes / KIB, event->after_bytes / KIB,
                heap_get_resident_bytes() / KIB,
                (double)event->duration_ns / (double)MILLISECOND_NS);
}

void libgc_log_collections(void) {
  static struct event_listener listener = {.on_event = log_collection};
  events_listen(&listener);
  logs_collections = true;
}

[[gnu::destructor]] static void log_summary_at_exit(void) {
  if (logs_collections && !settings.stats) print_summary_to(STREAM_LOG);
}

static void print_warning(char *format, GC_word argument) {
  // libgc's messages end in a newline, and report_line adds its own.
  char message[WARNING_BYTES];
  snprintf(message, sizeof message, format, argument);
  message[strcspn(message, "\n")] = '\0';
  report_line("%s", message);
}

void GC_ignore_warn_proc(char *format, GC_word argument) {
  if (logs_collections) print_warning(format, argument);
}

static GC_warn_proc warn_proc = print_warning;
LOCKED_ACCESSORS(GC_warn_proc, warn_proc, warn_proc)

// The procedure gets a format, so the message goes into it with any percent sign doubled.
static void forward_warning(const char *message) {
  char format[WARNING_BYTES], *out = stpcpy(format, "GC Warning: ");
  for (; *message && out < format + sizeof format - 4; *out++ = *message++)
    if (*message == '%') *out++ = '%';
  stpcpy(out, "\n");
  (warn_proc ? warn_proc : print_warning)(format, 0);
}

static void print_abort_message(const char *message) {
  if (message) report_line("%s", message);
  while (secure_getenv("GC_LOOP_ON_ABORT")) pause(); // For a debugger to attach.
}

GC_abort_func GC_on_abort = print_abort_message;
LOCKED_ACCESSORS(GC_abort_func, abort_func, GC_on_abort)

static void forward_fatal(const char *message) {
  GC_on_abort(message);
}

void libgc_redirect_messages(void) {
  report_warning_hook = forward_warning;
  report_fatal_hook = forward_fatal;
  report_output_hook = write_report;
}

void GC_abort_on_oom(void) {
  report_line("out of memory");
  GC_on_abort(nullptr);
  exit(EXIT_FAILURE);
}
