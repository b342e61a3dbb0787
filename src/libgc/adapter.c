// Starting the collector for libgc's clients.
#include <stdarg.h>
#include <stdio.h>

#include "libgc/adapter.h"

size_t libgc_extra_bytes = 1;

void *GC_least_plausible_heap_addr = (void *)UINTPTR_MAX;
void *GC_greatest_plausible_heap_addr;
char *GC_stackbottom;

static bool shut_down;

void libgc_set_option(const char *name, const char *format, ...) {
  char value[64];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(value, sizeof value, format, arguments);
  va_end(arguments);
  HOLD_HEAP_LOCK;
  if (settings_is_set_by_variable(name)) return;
  if (!settings_set(name, value))
    report_warning("%s", report_get_last_error());
  else if (heap_has_started())
    scheduler_update();
}

void libgc_start(void) {
  if (!runtime_start()) report_fatal("%s", report_get_last_error());
}

void libgc_attach_thread(void) {
  if (!runtime_attach_thread()) report_fatal("%s", report_get_last_error());
}

// Only the thread that starts the collector is registered by that.
void GC_init(void) {
  libgc_start();
  STORE_RELAXED(shut_down, false);
}

int GC_is_init_called(void) {
  return heap_has_started() && !LOAD_RELAXED(shut_down);
}

// The heap stays, since other threads and exit handlers may still read it.
void GC_deinit(void) {
  STORE_RELAXED(shut_down, true);
}

void GC_set_pages_executable(int executable) {
  heap_set_executable(executable);
}

int GC_get_pages_executable(void) {
  return heap_is_executable();
}

unsigned GC_get_version(void) {
  return GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO;
}
