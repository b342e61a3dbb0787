// Support for AddressSanitizer, LeakSanitizer and Valgrind.
//
// They are found at run time, so an ordinary build of the library serves a program that uses one.
// Without them, each of these does nothing.
#pragma once

#include "support/basics.h"

// Set before the program's main.
extern bool tools_has_valgrind;

bool tools_has_thread_sanitizer(void);

// Tells memcheck that the range is initialised. A scan for pointers depends on every word.
void tools_declare_defined(struct range range);

// Switches off memcheck's reports on this thread, and on again.
void tools_suppress_reports(void);
void tools_resume_reports(void);

// Copies words that memcheck may take to be uninitialised or out of bounds, without a report.
void tools_copy_unchecked(uintptr_t *to, const uintptr_t *from, size_t count);

// To catch use after return, AddressSanitizer keeps locals in frames on a "fake stack". This is the
// caller's, or null.
void *tools_get_fake_stack(void);

// Visits each frame of the fake stack that a word of the real one points at.
void tools_each_fake_frame(void *fake_stack, struct range words,
                           void (*visit)(struct range, void *), void *context);
