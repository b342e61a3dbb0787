// Linked into the static libraries only.
//
// A weak import extracts no member from libc.a, so a static program would lack the names in libc.h.
// This file must not include that header: its references have to be strong.
#include <features.h>

const char archive_marker = 1;

#ifdef __GLIBC__
#include <execinfo.h>
#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>

[[gnu::used]] static const void *const strong_references[] = {&__libc_single_threaded, backtrace,
                                                              pthread_atfork, strerrordesc_np};
#endif
