// Starting, joining and ending the program's threads, so that no argument or result is lost.
//
// None of these needs the heap lock. Each returns what its pthread counterpart would.
#pragma once

#include <pthread.h>

#include "support/basics.h"

// One of the two functions is set.
struct thread_entry {
  void *(*function)(void *);
  int (*c11_function)(void *);
  void *argument;
};

// Returns once the new thread is attached. Returns EAGAIN if there is no memory for that.
int thread_launch(pthread_t *thread, const pthread_attr_t *attributes, struct thread_entry entry);
int thread_join(pthread_t handle, void **result);
int thread_make_unjoinable(pthread_t handle);
[[noreturn]] void thread_exit(void *result);
