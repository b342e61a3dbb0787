// Names that libgc exports, but that the headers of some or all of its versions leave out.
#pragma once

#include <gc/gc_mark.h>

extern GC_push_other_roots_proc GC_push_other_roots;
void GC_printf(const char *format, ...);
void GC_err_printf(const char *format, ...);
void GC_log_printf(const char *format, ...);
void GC_incr_bytes_allocd(size_t size_bytes);
void GC_incr_bytes_freed(size_t size_bytes);
void GC_noop1(GC_word word);

// Weak, because libgc 8.2.2 lacks them.
typedef void stack_pointer_corrector(void **pointer, void *thread);
__attribute__((weak)) void GC_set_sp_corrector(stack_pointer_corrector *corrector);
__attribute__((weak)) stack_pointer_corrector *GC_get_sp_corrector(void);
