// tine.h: threads.
#include <errno.h>
#include <threads.h>

#include "runtime/embedder.h"

bool tine_attach_thread(void) {
  return runtime_attach_thread();
}

void tine_detach_thread(void) {
  thread_detach();
}

void *tine_blocking(void *(*function)(void *), void *argument) {
  return runtime_call_blocked(function, argument);
}

void *tine_unblocked(void *(*function)(void *), void *argument) {
  return runtime_call_unblocked(function, argument);
}

int tine_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*function)(void *), void *argument) {
  return thread_launch(thread, attributes,
                       (struct thread_entry){.function = function, .argument = argument});
}

int tine_pthread_join(pthread_t thread, void **result) {
  return thread_join(thread, result);
}

int tine_pthread_detach(pthread_t thread) {
  return thread_make_unjoinable(thread);
}

void tine_pthread_exit(void *result) {
  thread_exit(result);
}

// In glibc and musl a thrd_t is a pthread_t, and thrd_join narrows the pthread's result to an int.
int tine_thrd_create(pthread_t *thread, int (*function)(void *), void *argument) {
  int error = thread_launch(thread, nullptr,
                            (struct thread_entry){.c11_function = function, .argument = argument});
  return !error ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}
