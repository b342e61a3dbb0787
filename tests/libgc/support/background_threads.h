// Threads that wait or spin while a case collects.
#pragma once

#include <pthread.h>

// Through libgc's wrappers, so that the thread is registered.
pthread_t start_thread(void *(*body)(void *), void *argument);
void *join_thread(pthread_t thread);

// Signals that the caller is ready, waits for one release, and returns `result`.
void *wait_for_release(void *result);
void signal_ready(void);
void wait_until_ready(void);
void release_waiter(void);
// Collects in every way after a waiter is ready and before its release.
void collect_then_release(void);

// Counts until stop_spinning is called, and returns `result`.
void *spin(void *result);
void stop_spinning(void);
unsigned long get_spin_count(void);
void wait_until_spinning(void);
void assert_not_spinning(void);

// Calls `action` while only this frame holds a batch, which must outlive it. Returns their tracker.
struct tracker *hold_objects_while(void *(*action)(void *));
