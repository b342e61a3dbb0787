#include "background_threads.h"

#include "support.h"

static sem_t arrived, released;
static atomic_ulong spins;
static atomic_bool spinning_is_over;

__attribute__((constructor)) static void prepare_semaphores(void) {
  sem_init(&arrived, false, 0);
  sem_init(&released, false, 0);
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(GC_pthread_create(&thread, nullptr, body, argument), 0);
  return thread;
}

void *join_thread(pthread_t thread) {
  void *result = nullptr;
  assert_int_equal(GC_pthread_join(thread, &result), 0);
  return result;
}

void *wait_for_release(void *result) {
  signal_ready();
  wait_on_semaphore(&released);
  return result;
}

void signal_ready(void) {
  sem_post(&arrived);
}

void wait_until_ready(void) {
  wait_on_semaphore(&arrived);
}

void release_waiter(void) {
  sem_post(&released);
}

void collect_then_release(void) {
  wait_until_ready();
  churn_through_collections(2);
  collect();
  churn_bytes(64 * KIB);
  release_waiter();
}

void *spin(void *result) {
  while (!spinning_is_over) spins++;
  return result;
}

void stop_spinning(void) {
  spinning_is_over = true;
}

unsigned long get_spin_count(void) {
  return spins;
}

void wait_until_spinning(void) {
  for (unsigned long before = spins; spins == before;) usleep(100);
}

void assert_not_spinning(void) {
  unsigned long before = spins;
  usleep(3000);
  assert_int_equal(spins, before);
}

struct tracker *hold_objects_while(void *(*action)(void *)) {
  void *locals[BATCH_SIZE];
  struct tracker *tracker = fill_with_tracked_objects(locals);
  action(nullptr);
  assert_alive(tracker);
  GC_reachable_here(locals);
  return tracker;
}
