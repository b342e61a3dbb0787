// Static data, thread-local variables, libraries and the ranges that clients add.
#include "support/support.h"

static void *program_data[BATCH_SIZE];
static thread_local void *program_thread_data[BATCH_SIZE];

static void *load_plugin(void) {
  void *plugin = dlopen(PLUGIN_PATH, RTLD_NOW);
  assert_non_null(plugin);
  return plugin;
}

CASE(library_data_is_a_root_until_it_is_unloaded) {
  case_skip_if_static();
  GC_INIT();
  collect();
  void *plugin = GC_dlopen(PLUGIN_PATH, RTLD_NOW);
  struct tracker *tracker = fill_with_tracked_objects(dlsym(plugin, "plugin_data"));
  assert_kept(tracker);
  case_skip_on_musl("musl never unloads a library");
  assert_int_equal(dlclose(plugin), 0);
  assert_collected(tracker);
}

OWN_FRAME static struct tracker *scatter_tracked_objects(void **words, size_t word_count) {
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < BATCH_SIZE; i++)
    words[i * (word_count - 1) / (BATCH_SIZE - 1)] = create_tracked_object(tracker);
  return tracker;
}

CASE(several_workers_scan_all_of_a_large_root_range, .tine_only = true,
     .environment = "TINE_MODE=parallel TINE_THREADS=4 TINE_VERIFY=1") {
  const size_t word_count = 8 * MIB / sizeof(void *) + 3;
  GC_INIT();
  void **words = allocate_unscanned_words(word_count);
  GC_add_roots(words, words + word_count);
  struct tracker *tracker = scatter_tracked_objects(words, word_count);
  assert_kept(tracker);
  GC_remove_roots(words, words + word_count);
  assert_collected(tracker);
}

CASE(no_dls_leaves_libraries_out) {
  case_skip_if_static();
  GC_set_no_dls(true);
  GC_INIT();
  assert_collected(fill_with_tracked_objects(dlsym(load_plugin(), "plugin_data")));
}

CASE(no_dls_leaves_the_program_out) {
  ROOT static void *slots[BATCH_SIZE];
  GC_set_no_dls(true);
  GC_INIT();
  assert_collected(fill_with_tracked_objects(slots));
}

static struct tracker *thread_tracker;

static void *hold_in_thread_data(void *plugin) {
  thread_tracker =
      fill_with_tracked_objects(plugin ? dlsym(plugin, "plugin_thread_data") : program_thread_data);
  scrub_stack();
  return wait_for_release(nullptr);
}

static void expect_thread_data_to_be_a_root(void *plugin) {
  pthread_t threads[] = {start_thread(hold_in_thread_data, plugin), 0};
  for (size_t i = 0; i < COUNT_OF(threads); i++) {
    if (i > 0) threads[i] = start_unknown_thread(hold_in_thread_data, plugin);
    wait_until_ready();
    assert_kept(thread_tracker);
    release_waiter();
    join_unknown_thread(threads[i]);
    assert_collected(thread_tracker);
  }
  release_waiter();
  hold_in_thread_data(plugin);
  assert_kept(thread_tracker);
}

CASE(thread_local_variable_of_the_program_is_a_root, .tine_only = true) {
  GC_INIT();
  expect_thread_data_to_be_a_root(nullptr);
}

CASE(thread_local_variable_of_a_loaded_library_is_a_root, .tine_only = true) {
  case_skip_if_static();
  GC_INIT();
  collect();
  expect_thread_data_to_be_a_root(load_plugin());
}

static atomic_bool finished;

static void *load_and_unload(void *count) {
  for (; !finished; ++*(atomic_size_t *)count) {
    void *plugin = load_plugin();
    *(void **)dlsym(plugin, "plugin_data") = GC_malloc(16);
    *(void **)dlsym(plugin, "plugin_thread_data") = GC_malloc(16);
    assert_int_equal(dlclose(plugin), 0);
  }
  return nullptr;
}

static void do_nothing(void) {}

static void *fork_repeatedly(void *count) {
  for (; !finished; ++*(atomic_size_t *)count) run_in_child(do_nothing);
  return nullptr;
}

CASE(libraries_load_and_unload_and_threads_fork_during_collections, .tine_only = true) {
  case_skip_if_static();
  GC_INIT();
  struct tracker *tracker = fill_with_tracked_objects(program_data);
  atomic_size_t loads = 0, forks = 0;
  pthread_t loader = start_thread(load_and_unload, &loads);
  pthread_t forker = start_thread(fork_repeatedly, &forks);
  for (int collections = 0; collections < 100 || loads < 100 || forks < 20; collections++) {
    GC_gcollect();
    usleep(200);
  }
  finished = true;
  join_thread(loader);
  join_thread(forker);
  assert_alive(tracker);
}

CASE(added_range_is_a_root_until_it_is_removed) {
  GC_INIT();
  void **words = allocate_unscanned_words(BATCH_SIZE + 2), **range = words + 1;
  GC_add_roots((char *)range - 3, (char *)(range + BATCH_SIZE) + 3);
  struct tracker *tracker = fill_with_tracked_objects(range);
  GC_remove_roots(range + 1, range + BATCH_SIZE);
  assert_kept(tracker);
  GC_remove_roots(words, words + BATCH_SIZE + 2);
  assert_collected(tracker);
}

CASE(clearing_roots_removes_added_ranges) {
  GC_set_no_dls(true);
  GC_INIT();
  void **forgotten = allocate_unscanned_words(BATCH_SIZE),
       **added_later = allocate_unscanned_words(BATCH_SIZE);
  GC_add_roots(forgotten, forgotten + BATCH_SIZE);
  GC_clear_roots();
  GC_add_roots(added_later, added_later + BATCH_SIZE);
  assert_collected(fill_with_tracked_objects(forgotten));
  assert_kept(fill_with_tracked_objects(added_later));
}

CASE(very_many_ranges_are_added_and_removed, .tine_only = true) {
  enum { RANGES = 200000 };
  GC_INIT();
  void **words = allocate_unscanned_words(2UL * RANGES);
  struct tracker *tracker = create_tracker();
  for (size_t i = 0; i < RANGES; i++) {
    void **range = &words[2 * (i * 7919 % RANGES)];
    GC_add_roots(range, range + 1);
    if (i % (RANGES / BATCH_SIZE) == 0) *range = create_tracked_object(tracker);
  }
  assert_kept(tracker);
  for (size_t i = 0; i < RANGES; i++) GC_remove_roots(&words[2 * i], &words[2 * i + 1]);
  assert_collected(tracker);
}

CASE(uncollectable_object_is_a_root_until_it_is_freed) {
  GC_INIT();
  const size_t sizes[] = {BATCH_SIZE * sizeof(void *), MIB};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    void **hidden_slot = allocate_unscanned_words(1);
    *hidden_slot = GC_malloc_uncollectable(sizes[i]);
    collect();
    struct tracker *tracker = fill_with_tracked_objects(*hidden_slot);
    assert_kept(tracker);
    GC_free(*hidden_slot);
    assert_collected(tracker);
  }
}

CASE(pointer_free_objects_are_not_roots) {
  GC_INIT();
  void **hidden_slot = allocate_unscanned_words(1);
  *hidden_slot = GC_malloc_atomic_uncollectable(BATCH_SIZE * sizeof(void *));
  assert_collected(fill_with_tracked_objects(*hidden_slot));
  assert_ptr_equal(GC_base(*hidden_slot), *hidden_slot);
  program_data[0] = GC_malloc_atomic(BATCH_SIZE * sizeof(void *));
  assert_collected(fill_with_tracked_objects(program_data[0]));
}

CASE(excluded_data_is_not_a_root_until_the_table_is_cleared, .tine_only = true) {
  GC_INIT();
  static void *data[3][BATCH_SIZE];
  GC_exclude_static_roots(data[1], data[2]);
  struct tracker *before = fill_with_tracked_objects(data[0]),
                 *after = fill_with_tracked_objects(data[2]);
  assert_collected(fill_with_tracked_objects(data[1]));
  assert_alive(before);
  assert_alive(after);
  explicit_bzero(data, sizeof data);
  GC_clear_exclusion_table();
  assert_kept(fill_with_tracked_objects(data[1]));
}

static int is_not_plugin(const char *library, void *, size_t) {
  return strcmp(library, PLUGIN_PATH) != 0;
}

CASE(client_filters_the_libraries_that_are_roots) {
  case_skip_if_static();
  GC_INIT();
  void **data = dlsym(load_plugin(), "plugin_data");
  struct tracker *tracker = fill_with_tracked_objects(data);
  assert_kept(tracker);
  void **added = allocate_unscanned_words(1);
  GC_add_roots(added, added + 1);
  assert_true(GC_is_tmp_root(data));
  assert_false(GC_is_tmp_root(added));
  GC_register_has_static_roots_callback(is_not_plugin);
  assert_collected(tracker);
}
