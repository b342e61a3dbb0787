// Threads that pass objects to each other, and programs that rearrange their signals.
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <threads.h>

#include "support/support.h"

constexpr size_t THREAD_COUNT = 16;

static void *check_argument(void *node) {
  usleep(2000);
  return (void *)(intptr_t)((struct node *)node)->value;
}

CASE(an_argument_lives_until_its_thread_reads_it) {
  for (int round = 0; round < 10; round++) {
    pthread_t threads[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
      assert_int_equal(pthread_create(&threads[i], nullptr, check_argument, new_node(42)), 0);
    collect();
    churn_bytes(MIB);
    for (size_t i = 0; i < THREAD_COUNT; i++) {
      void *value;
      assert_int_equal(pthread_join(threads[i], &value), 0);
      assert_int_equal((intptr_t)value, 42);
    }
  }
}

CASE(creating_a_thread_fails_when_the_collector_has_no_memory_for_it) {
  case_skip_if_sanitized("the sanitizer needs address space for each thread");
  case_skip_if_emulated("the emulator ignores RLIMIT_AS");
  struct node *node = new_node(42);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, allocate_unscanned_words(MIB / sizeof(void *)), MIB);
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_AS, &limit), 0);
  assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){0, limit.rlim_max}), 0);
  pthread_t thread;
  int error = pthread_create(&thread, &attributes, check_argument, node);
  assert_int_equal(setrlimit(RLIMIT_AS, &limit), 0);
  assert_int_equal(error, EAGAIN);
  assert_int_equal(pthread_create(&thread, &attributes, check_argument, node), 0);
  assert_int_equal((intptr_t)join_thread(thread), 42);
}

static void *return_node(void *uses_exit) {
  struct node *node = new_node(42);
  if (uses_exit) pthread_exit(node);
  return node;
}

CASE(a_result_lives_until_the_join) {
  pthread_t threads[THREAD_COUNT];
  for (size_t i = 0; i < THREAD_COUNT; i++)
    assert_int_equal(pthread_create(&threads[i], nullptr, return_node, (void *)(i % 2)), 0);
  while (read_status_field("Threads") > 1 + (getenv("TEST_EMULATOR") != nullptr)) usleep(1000);
  compact();
  churn_bytes(4 * MIB);
  for (size_t i = 0; i < THREAD_COUNT; i++) {
    void *node;
    assert_int_equal(pthread_join(threads[i], &node), 0);
    assert_int_equal(((struct node *)node)->value, 42);
  }
}

static struct {
  struct node *volatile nodes[BATCH_SIZE];
  tine_handle *handle;
  sem_t *has_received, *may_check;
} mailbox;

static int receive_nodes(void *) {
  struct node *volatile nodes[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++)
    nodes[i] = mailbox.handle ? get_member(mailbox.handle, i) : mailbox.nodes[i];
  sem_post(mailbox.has_received);
  wait_on_semaphore(mailbox.may_check);
  for (size_t i = 0; i < BATCH_SIZE; i++) assert_int_equal(nodes[i]->value, i);
  return 7;
}

static void *run_receiver(void *) {
  return (void *)(intptr_t)receive_nodes(nullptr);
}

static void prepare_mailbox(void) {
  mailbox.has_received = create_semaphore();
  mailbox.may_check = create_semaphore();
  for (size_t i = 0; i < BATCH_SIZE; i++) mailbox.nodes[i] = new_node((long)i);
}

static void drop_nodes_after_receipt(void) {
  wait_on_semaphore(mailbox.has_received);
  for (size_t i = 0; i < BATCH_SIZE; i++) mailbox.nodes[i] = nullptr;
  if (mailbox.handle) tine_handle_set(mailbox.handle, nullptr);
  compact();
  churn_bytes(4 * MIB);
  sem_post(mailbox.may_check);
}

CASE(a_thread_that_never_allocates_holds_objects) {
  prepare_mailbox();
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, nullptr, run_receiver, nullptr), 0);
  drop_nodes_after_receipt();
  assert_int_equal(pthread_join(thread, nullptr), 0);
}

CASE(a_c11_thread_holds_objects) {
  prepare_mailbox();
  thrd_t thread;
  int result;
  assert_int_equal(thrd_create(&thread, receive_nodes, nullptr), thrd_success);
  drop_nodes_after_receipt();
  assert_int_equal(thrd_join(thread, &result), thrd_success);
  assert_int_equal(result, 7);
}

CASE(a_handle_attaches_a_thread_that_other_code_started) {
  prepare_mailbox();
  mailbox.handle = create_batch(BATCH_SIZE);
  pthread_t thread = start_unknown_thread(run_receiver, nullptr);
  drop_nodes_after_receipt();
  join_unknown_thread(thread);
}

static void *wait_for_any_signal(void *is_waiting) {
  sigset_t all_signals;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
  sem_post(is_waiting);
  int signal_number;
  assert_int_equal(sigwait(&all_signals, &signal_number), 0);
  return (void *)(intptr_t)signal_number;
}

static volatile sig_atomic_t handler_call_count;

static void count_signal(int) {
  handler_call_count++;
}

CASE(the_program_may_block_wait_for_and_reset_every_signal) {
  sem_t *is_waiting = create_semaphore();
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, nullptr, wait_for_any_signal, is_waiting), 0);
  wait_on_semaphore(is_waiting);
  void (*dispositions[])(int) = {SIG_IGN, count_signal, SIG_DFL};
  for (size_t i = 0; i < COUNT_OF(dispositions); i++) {
    for (int signal_number = 1; signal_number < NSIG; signal_number++)
      signal(signal_number, dispositions[i]);
    collect();
  }
  assert_int_equal(handler_call_count, 0);
  void *received;
  pthread_kill(thread, SIGUSR1);
  pthread_join(thread, &received);
  assert_int_equal((intptr_t)received, SIGUSR1);
}

static atomic_bool should_stop;

static void *collect_repeatedly(void *) {
  while (!should_stop) tine_collect();
  return nullptr;
}

// glibc broadcasts setgid with the signal that tine stops threads with.
CASE(setgid_reaches_every_thread_during_collections) {
  alarm(60);
  pthread_t threads[2];
  for (size_t i = 0; i < COUNT_OF(threads); i++)
    pthread_create(&threads[i], nullptr, collect_repeatedly, nullptr);
  for (int round = 0; round < 200; round++) assert_int_equal(setgid(getgid()), 0);
  should_stop = true;
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], nullptr);
}

static void *wait_attached(void *semaphores) {
  sem_t **events = semaphores;
  assert_true(tine_attach_thread());
  sem_post(events[0]);
  wait_on_semaphore(events[1]);
  return nullptr;
}

static void *restore_signal_limit(void *limit) {
  usleep(100000);
  assert_int_equal(setrlimit(RLIMIT_SIGPENDING, limit), 0);
  return nullptr;
}

// glibc broadcasts setuid with the signal that stops threads.
CASE(setuid_returns_after_a_suspend_signal_could_not_be_queued) {
  case_skip_if_emulated("qemu-user queues signals itself");
  sem_t *events[] = {create_semaphore(), create_semaphore()};
  assert_true(tine_attach_thread());
  pthread_t waiter = start_thread(wait_attached, events);
  wait_on_semaphore(events[0]);
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_SIGPENDING, &limit), 0);
  assert_int_equal(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, limit.rlim_max}), 0);
  pthread_t restorer = start_thread(restore_signal_limit, &limit);
  tine_collect();
  join_thread(restorer);
  assert_int_equal(setuid(getuid()), 0);
  sem_post(events[1]);
  join_thread(waiter);
}
