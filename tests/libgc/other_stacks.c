// Stacks that the collector did not make: fibers, signal stacks and an interpreter's own.
#include <signal.h>
#include <ucontext.h>

#include "support/support.h"

enum { STACK_BYTES = 256 << 10 };

static GC_push_other_roots_proc earlier_hook;
static ucontext_t *home;
static char *fiber_stack, *home_bottom, *home_top;

static void prepare_fiber(void) {
  GC_INIT();
  struct GC_stack_base base;
  GC_get_my_stackbottom(&base);
  home_bottom = base.mem_base;
  fiber_stack = malloc(STACK_BYTES);
}

static OWN_FRAME void run_fiber(void (*body)(void)) {
  ucontext_t here, fiber;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = STACK_BYTES};
  fiber.uc_link = home = &here;
  makecontext(&fiber, body, 0);
  home_top = (char *)&here;
  swapcontext(&here, &fiber);
  home = nullptr, home_top = nullptr;
}

static void keep_objects_in_this_frame(void) {
  void *locals[BATCH_SIZE];
  assert_kept(fill_with_tracked_objects(locals));
  GC_reachable_here(locals);
}

static void push_suspended_main_stack(void) {
  if (home_top) GC_push_all_eager(home_top, home_bottom);
  earlier_hook();
}

static void install_hook(GC_push_other_roots_proc hook) {
  earlier_hook = GC_get_push_other_roots();
  assert_non_null(earlier_hook);
  GC_set_push_other_roots(hook);
}

static void assign_stack_bottom_in_fiber(void) {
  GC_stackbottom = fiber_stack + STACK_BYTES;
  keep_objects_in_this_frame();
  GC_stackbottom = home_bottom;
}

static void run_fiber_with_objects_on_main_stack(void (*body)(void)) {
  void *locals[BATCH_SIZE];
  struct tracker *at_home = fill_with_tracked_objects(locals);
  run_fiber(body);
  assert_kept(at_home);
  GC_reachable_here(locals);
}

CASE(stack_bottom_is_read_at_each_collection) {
  prepare_fiber();
  assert_ptr_equal(GC_stackbottom, home_bottom);
  install_hook(push_suspended_main_stack);
  run_fiber_with_objects_on_main_stack(assign_stack_bottom_in_fiber);
}

static atomic_int scheduler_locks, hook_runs;
static void *fiber_thread;

static void lock_scheduler(void) {
  assert_int_equal(scheduler_locks++, 0);
}

static void set_bottom_and_unlock(void) {
  struct GC_stack_base base = {home ? fiber_stack + STACK_BYTES : home_bottom};
  GC_set_stackbottom(fiber_thread, &base);
  assert_int_equal(--scheduler_locks, 0);
  hook_runs++;
  push_suspended_main_stack();
}

static void *schedule_fibers(void *unused) {
  struct GC_stack_base base;
  fiber_thread = GC_get_my_stackbottom(&base);
  home_bottom = base.mem_base;
  install_hook(set_bottom_and_unlock);
  GC_set_start_callback(lock_scheduler);
  run_fiber_with_objects_on_main_stack(keep_objects_in_this_frame);
  GC_set_start_callback(nullptr);
  GC_set_push_other_roots(earlier_hook);
  return unused;
}

CASE(start_callback_pairs_with_a_hook_that_sets_the_bottom) {
  prepare_fiber();
  join_thread(start_thread(schedule_fibers, nullptr));
  assert_int_equal(scheduler_locks, 0);
  assert_true(hook_runs >= 6);
}

CASE(collection_starts_on_an_unregistered_coroutine, .tine_only = true) {
  prepare_fiber();
  GC_add_roots(fiber_stack, fiber_stack + STACK_BYTES);
  run_fiber_with_objects_on_main_stack(keep_objects_in_this_frame);
}

static void wait_with_objects(void) {
  hold_objects_while(wait_for_release);
}

static void *visit_waiting_fiber(void *unused) {
  run_fiber_with_objects_on_main_stack(wait_with_objects);
  return unused;
}

CASE(thread_is_stopped_on_an_unregistered_coroutine, .tine_only = true) {
  prepare_fiber();
  GC_add_roots(fiber_stack, fiber_stack + STACK_BYTES);
  pthread_t thread = start_thread(visit_waiting_fiber, nullptr);
  collect_then_release();
  join_thread(thread);
}

static void (*in_handler)(void);

static void handle_signal(int) {
  in_handler();
}

static void *raise_signal(void *unused) {
  assert_int_equal(raise(SIGUSR1), 0);
  return unused;
}

static void run_on_signal_stack(void (*body)(void)) {
  in_handler = body;
  assert_int_equal(sigaltstack(&(stack_t){.ss_sp = fiber_stack, .ss_size = STACK_BYTES}, nullptr),
                   0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal, .sa_flags = SA_ONSTACK},
            nullptr);
  hold_objects_while(raise_signal);
}

CASE(collection_starts_on_a_signal_stack, .tine_only = true) {
  prepare_fiber();
  run_on_signal_stack(keep_objects_in_this_frame);
}

static void *wait_on_registered_signal_stack(void *unused) {
  pthread_attr_t attributes;
  void *own_stack = nullptr;
  size_t own_bytes = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, &own_stack, &own_bytes);
  GC_register_altstack(own_stack, own_bytes, fiber_stack, STACK_BYTES);
  run_on_signal_stack(wait_with_objects);
  return unused;
}

CASE(thread_is_stopped_on_its_signal_stack, .tine_only = true) {
  prepare_fiber();
  pthread_t thread = start_thread(wait_on_registered_signal_stack, nullptr);
  collect_then_release();
  join_thread(thread);
}

// Like ECL's: a pointer-free object that only the hook knows about.
static struct {
  void **slots;
  size_t depth;
} *lisp_stack;

static void push_lisp_stack(void) {
  if (lisp_stack->slots) {
    GC_push_conditional(lisp_stack->slots, lisp_stack->slots + lisp_stack->depth, true);
    GC_set_mark_bit(lisp_stack->slots);
  }
  earlier_hook();
}

CASE(assigned_hook_scans_and_marks_a_pointer_free_stack) {
  GC_set_all_interior_pointers(false);
  GC_INIT();
  lisp_stack = calloc(1, sizeof *lisp_stack);
  earlier_hook = GC_push_other_roots;
  GC_push_other_roots = push_lisp_stack;
  assert_ptr_equal(GC_get_push_other_roots(), push_lisp_stack);

  struct tracker *stack_itself = create_tracker();
  lisp_stack->slots = track_object(stack_itself, GC_malloc_atomic(BATCH_SIZE * sizeof(void *)));
  lisp_stack->depth = BATCH_SIZE;
  assert_kept(stack_itself);
  struct tracker *contents = fill_with_tracked_objects(lisp_stack->slots);
  assert_kept(contents);
  lisp_stack->depth = 0;
  assert_collected(contents);
  assert_alive(stack_itself);
}

static void **pushed;

static void push_range(void) {
  GC_push_finalizer_structures();
  GC_push_all(pushed, pushed + BATCH_SIZE);
  earlier_hook();
}

CASE(hook_pushes_a_range_until_it_is_removed) {
  GC_INIT();
  pushed = allocate_unscanned_words(BATCH_SIZE);
  install_hook(push_range);
  struct tracker *tracker = fill_with_tracked_objects(pushed);
  assert_kept(tracker);
  GC_set_push_other_roots(earlier_hook);
  assert_collected(tracker);
}

static char *corrected_to;

static void correct_stack_pointer(void **pointer, void *thread) {
  assert_true(pthread_equal((pthread_t)thread, pthread_self()));
  *pointer = corrected_to;
}

// Leaves the only pointers far below the stack pointer.
static OWN_FRAME struct tracker *fill_a_deep_frame(void) {
  void *locals[16 << 10];
  corrected_to = (char *)locals;
  GC_disable();
  struct tracker *tracker = fill_with_tracked_objects(locals);
  GC_enable();
  return tracker;
}

CASE(corrector_extends_the_stack_that_is_scanned, .tine_only = true) {
  GC_INIT();
  struct tracker *tracker = fill_a_deep_frame();
  GC_set_sp_corrector(correct_stack_pointer);
  assert_ptr_equal(GC_get_sp_corrector(), correct_stack_pointer);
  assert_kept(tracker);
  GC_set_sp_corrector(nullptr);
  assert_collected(tracker);
}
