// When a thread counts as registered, and suspending one at either end of its life.
#include <signal.h>

#include "support/support.h"

#include <gc/javaxfc.h>

static int register_thread(void) {
  struct GC_stack_base base;
  assert_int_equal(GC_get_stack_base(&base), GC_SUCCESS);
  return GC_register_my_thread(&base);
}

static void *use_collector_then_register(void *) {
  GC_INIT();
  GC_allow_register_threads();
  GC_free(GC_malloc_uncollectable(16));
  for (int round = 0; round < 2; round++) {
    assert_false(GC_thread_is_registered());
    assert_int_equal(register_thread(), GC_SUCCESS);
    assert_true(GC_thread_is_registered());
    assert_int_equal(register_thread(), GC_DUPLICATE);
    assert_int_equal(GC_unregister_my_thread(), GC_SUCCESS);
  }
  return nullptr;
}

CASE(only_the_first_initialization_registers_its_thread) {
  GC_INIT();
  GC_allow_register_threads();
  assert_int_equal(register_thread(), GC_DUPLICATE);
  join_unknown_thread(start_unknown_thread(use_collector_then_register, nullptr));
}

CASE(new_thread_can_be_suspended_at_once) {
  GC_INIT();
  for (int round = 0; round < 50; round++) {
    pthread_t thread = start_thread(wait_for_release, nullptr);
    GC_suspend_thread(thread);
    assert_true(GC_is_thread_suspended(thread));
    GC_resume_thread(thread);
    release_waiter();
    join_thread(thread);
  }
}

static pthread_key_t key;
static atomic_bool has_registered_again;

// Destructors run after the thread has finished.
static void register_in_destructor(void *) {
  wait_for_release(nullptr);
  assert_int_equal(register_thread(), GC_SUCCESS);
  has_registered_again = true;
  GC_unregister_my_thread();
}

static void *set_key_and_finish(void *exits) {
  pthread_setspecific(key, &key);
  if (exits) GC_pthread_exit(nullptr);
  return nullptr;
}

CASE(finished_thread_is_suspended_until_it_is_resumed) {
  GC_INIT();
  GC_allow_register_threads();
  pthread_key_create(&key, register_in_destructor);
  for (uintptr_t exits = 0; exits < 2; exits++) {
    has_registered_again = false;
    pthread_t thread = start_thread(set_key_and_finish, (void *)exits);
    wait_until_ready();
    GC_suspend_thread(thread);
    assert_true(GC_is_thread_suspended(thread));
    release_waiter();
    usleep(20000);
    collect();
    assert_false(has_registered_again);
    GC_resume_thread(thread);
    assert_false(GC_is_thread_suspended(thread));
    join_thread(thread);
    assert_true(has_registered_again);
  }
}

static void *get_thread_id(void *id) {
  *(_Atomic pid_t *)id = gettid();
  return nullptr;
}

CASE(exited_thread_can_be_suspended_until_it_is_joined) {
  GC_INIT();
  _Atomic pid_t id = 0;
  pthread_t thread = start_thread(get_thread_id, &id);
  while (!id || tgkill(getpid(), id, 0) == 0) usleep(1000);
  GC_suspend_thread(thread);
  assert_true(GC_is_thread_suspended(thread));
  collect();
  join_thread(thread);
  assert_false(GC_is_thread_suspended(thread));
}
