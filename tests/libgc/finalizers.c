// When finalizers run, in what order, and what they may do.
#include "support/support.h"

typedef void register_function(void *, GC_finalization_proc, void *, GC_finalization_proc *,
                               void **);

struct node {
  struct node *next;
  size_t position;
};

static atomic_size_t finalized, warnings;

static void finalize_rounds(int count) {
  for (int i = 0; i < count; i++) {
    collect();
    GC_invoke_finalizers();
  }
}

static void assert_batches_finalized(size_t batches) {
  assert_in_range(finalized, batches * (BATCH_SIZE - MAX_FALSE_RETENTIONS), batches * BATCH_SIZE);
}

static void count_warning(char *format, GC_word argument) {
  char message[512];
  (void)snprintf(message, sizeof message, format, argument);
  assert_contains(message, "cycle");
  warnings++;
}

static OWN_FRAME void make_rings(register_function *register_finalizer, size_t count,
                                 size_t length) {
  GC_INIT();
  GC_set_warn_proc(count_warning);
  for (size_t ring = 0; ring < count; ring++) {
    struct node *first = GC_malloc(sizeof *first), *node = first;
    for (size_t i = 1; i <= length; i++, node = node->next) {
      node->next = i == length ? first : GC_malloc(sizeof *node);
      register_finalizer(node, count_finalization, &finalized, nullptr, nullptr);
    }
  }
}

CASE(ordered_mode_finalizes_no_cycle) {
  make_rings(GC_register_finalizer, BATCH_SIZE, 1);
  make_rings(GC_register_finalizer, BATCH_SIZE, 2);
  finalize_rounds(3);
  assert_int_equal(finalized, 0);
}

CASE(ignore_self_finalizes_only_self_cycles) {
  make_rings(GC_register_finalizer_ignore_self, BATCH_SIZE, 2);
  finalize_rounds(3);
  assert_int_equal(finalized, 0);
  make_rings(GC_register_finalizer_ignore_self, BATCH_SIZE, 1);
  finalize_rounds(1);
  assert_batches_finalized(1);
}

CASE(no_order_finalizes_every_cycle_at_once) {
  make_rings(GC_register_finalizer_no_order, BATCH_SIZE, 3);
  finalize_rounds(1);
  assert_batches_finalized(3);
  assert_int_equal(warnings, 0);
}

CASE(cycle_is_reported_once, .tine_only = true) {
  make_rings(GC_register_finalizer, MAX_FALSE_RETENTIONS + 1, 2);
  finalize_rounds(2);
  size_t at_first = warnings;
  assert_in_range(at_first, 1, MAX_FALSE_RETENTIONS + 1);
  finalize_rounds(10);
  assert_in_range(warnings, at_first, MAX_FALSE_RETENTIONS + 1);
}

static void expect_finalization_order(void *object, void *finalized_count) {
  const struct node *node = object;
  assert_int_equal((*(size_t *)finalized_count)++, node->position);
  if (node->next) assert_int_equal(node->next->position, node->position + 1);
  finalized++;
}

static OWN_FRAME void make_chains(size_t length) {
  static size_t finalized_counts[BATCH_SIZE];
  for (size_t chain = 0; chain < BATCH_SIZE; chain++) {
    struct node *head = nullptr;
    for (size_t position = length; position-- > 0;) {
      struct node *node = GC_malloc(sizeof *node);
      *node = (struct node){head, position};
      GC_register_finalizer(head = node, expect_finalization_order, &finalized_counts[chain],
                            nullptr, nullptr);
    }
  }
}

CASE(ordered_chain_is_finalized_from_its_head) {
  GC_INIT();
  make_chains(3);
  finalize_rounds(4);
  assert_batches_finalized(3);
}

static void *revived[BATCH_SIZE];

static void resurrect_object(void *object, void *slot) {
  *(void **)slot = object;
  finalized++;
}

static OWN_FRAME struct tracker *make_owners(void) {
  struct tracker *parts = create_tracker();
  static void *temporary_roots[BATCH_SIZE];
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void **owner = temporary_roots[i] = GC_malloc(sizeof *owner);
    *owner =
        memset(track_object(parts, GC_malloc(TRACKED_OBJECT_BYTES)), 'p', TRACKED_OBJECT_BYTES);
    GC_register_finalizer_no_order(owner, resurrect_object, &revived[i], nullptr, nullptr);
  }
  explicit_bzero(temporary_roots, sizeof temporary_roots);
  return parts;
}

CASE(java_finalization_keeps_what_a_waiting_object_reaches) {
  GC_set_java_finalization(true);
  GC_set_finalize_on_demand(true);
  GC_INIT();
  assert_collected(make_owners());
  churn_through_collections(3);
  assert_int_equal(finalized, 0);
  assert_true(GC_should_invoke_finalizers());
  int run = GC_invoke_finalizers();
  assert_int_equal(run, finalized);
  assert_false(GC_should_invoke_finalizers());
  churn_through_collections(3);
  assert_batches_finalized(1);
  for (size_t i = 0; i < BATCH_SIZE; i++)
    if (revived[i]) assert_filled(*(void **)revived[i], 'p', TRACKED_OBJECT_BYTES);
}

CASE(registration_returns_and_replaces_the_earlier_finalizer) {
  GC_INIT();
  for (size_t i = 0; i < BATCH_SIZE; i++) {
    void *object = GC_malloc(16), *data = revived;
    GC_finalization_proc earlier = resurrect_object;
    GC_register_finalizer(object, expect_finalization_order, &warnings, &earlier, &data);
    assert_true(!earlier && !data);
    GC_register_finalizer_no_order(object, count_finalization, &finalized, &earlier, &data);
    assert_true(earlier == expect_finalization_order && data == &warnings);
    GC_register_finalizer(object, nullptr, nullptr, &earlier, &data);
    assert_true(earlier == count_finalization && data == &finalized);
    GC_register_finalizer(revived, count_finalization, &finalized, &earlier, &data);
    assert_true(!earlier && !data);
  }
  finalize_rounds(2);
  assert_int_equal(finalized, 0);
}

static void ignore_object(void *, void *) {}

CASE(client_data_lives_as_long_as_the_finalizer) {
  GC_INIT();
  fill_with_tracked_objects(revived);
  collect();
  struct tracker *data = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    GC_register_finalizer(revived[i], ignore_object, create_tracked_object(data), nullptr, nullptr);
  assert_kept(data);
  explicit_bzero(revived, sizeof revived);
  finalize_rounds(1);
  assert_collected(data);
}

static OWN_FRAME void drop_finalizable(size_t count, GC_finalization_proc finalizer) {
  for (size_t i = 0; i < count; i++)
    GC_register_finalizer_no_order(GC_malloc(16), finalizer, &finalized, nullptr, nullptr);
}

CASE(allocation_alone_runs_finalizers) {
  GC_INIT();
  drop_finalizable(BATCH_SIZE, count_finalization);
  for (int i = 0; i < 100 && finalized < BATCH_SIZE - MAX_FALSE_RETENTIONS; i++)
    churn_through_collections(1);
  assert_batches_finalized(1);
}

static void allocate_and_collect(void *object, void *counter) {
  churn_bytes(16 * KIB);
  if (finalized % 20 == 0) GC_gcollect();
  count_finalization(object, counter);
}

CASE(finalizers_allocate_and_collect) {
  GC_INIT();
  drop_finalizable(BATCH_SIZE, allocate_and_collect);
  finalize_rounds(2);
  assert_batches_finalized(1);
}

static pthread_t finalizer_thread;
static sem_t *work;
static atomic_bool thread_started;

static void *run_finalizers(void *unused) {
  while (finalized < BATCH_SIZE - MAX_FALSE_RETENTIONS) {
    wait_on_semaphore(work);
    GC_invoke_finalizers();
  }
  return unused;
}

static void wake_finalizer_thread(void) {
  if (!atomic_exchange(&thread_started, true))
    finalizer_thread = start_thread(run_finalizers, nullptr);
  sem_post(work);
}

CASE(notifier_starts_a_thread_from_inside_an_allocation) {
  work = create_semaphore();
  GC_set_finalize_on_demand(true);
  GC_INIT();
  GC_set_finalizer_notifier(wake_finalizer_thread);
  drop_finalizable(BATCH_SIZE, allocate_and_collect);
  while (!thread_started) churn_through_collections(1);
  collect();
  join_thread(finalizer_thread);
  assert_batches_finalized(1);
}

static pthread_t allocating_thread;
static size_t starts, total_bytes;

static void record_start(void) {
  assert_true(pthread_equal(pthread_self(), allocating_thread));
  assert_true(GC_get_total_bytes() >= total_bytes);
  total_bytes = GC_get_total_bytes();
  starts++;
}

CASE(start_callback_runs_on_a_client_thread_and_reads_statistics) {
  GC_INIT();
  allocating_thread = pthread_self();
  GC_set_start_callback(record_start);
  assert_ptr_equal(GC_get_start_callback(), record_start);
  churn_through_collections(4);
  assert_true(starts >= 4 && total_bytes > 0);
}

CASE(many_finalizers_all_run) {
  enum { MANY = 200000 };
  GC_INIT();
  drop_finalizable(MANY, count_finalization);
  finalize_rounds(1);
  assert_in_range(finalized, MANY - BATCH_SIZE, MANY);
}
