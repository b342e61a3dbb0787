#include "trace/roots.h"

#include <stdio.h>

#include "mutator/embedder_hooks.h"
#include "mutator/thread_results.h"
#include "platform/modules.h"
#include "support/range_set.h"
#include "support/report.h"
#include "trace/coroutines.h"
#include "trace/pins.h"
#include "trace/stacks.h"

struct tracer {
  tine_trace_fn trace;
  void *context;
  char name[112];
};

static struct range_set registered, excluded;
static struct vector tracers;       // Of struct tracer.
static struct vector pushed_ranges; // Of struct range.
static struct vector pushed_words;  // Of uintptr_t.
static bool skip_libraries;
static size_t scanned_bytes;

void (*roots_visit_weak_tables)(tine_visitor *visitor, bool recent_only);

bool roots_add_range(struct range range) {
  return range.start >= range.end || range_set_add(&registered, range);
}

void roots_remove_ranges(struct range bounds) {
  range_set_remove_within(&registered, bounds);
}

void roots_remove_all_ranges(void) {
  range_set_clear(&registered);
}

// Overlapping exclusions are merged, so that the one before an address is the only one to ask.
bool roots_exclude(struct range range) {
  if (range.start >= range.end) return true;
  struct range before = range_set_floor(&excluded, range.start);
  if (before.end >= range.start) range.start = before.start;
  range.end = max_size(range.end, range_set_floor(&excluded, range.end).end);
  range_set_remove_within(&excluded, range);
  return range_set_add(&excluded, range);
}

void roots_clear_exclusions(void) {
  range_set_clear(&excluded);
}

void roots_scan_libraries(bool scan) {
  skip_libraries = !scan;
}

bool roots_add_tracer(const char *name, tine_trace_fn trace, void *context) {
  struct tracer *tracer = VECTOR_ADD(&tracers, struct tracer);
  if (!tracer) return false;
  *tracer = (struct tracer){.trace = trace, .context = context};
  snprintf(tracer->name, sizeof tracer->name, "%s", name);
  return true;
}

void roots_remove_tracer(tine_trace_fn trace, void *context) {
  struct tracer *all = tracers.items;
  for (size_t i = tracers.count; i-- > 0;) {
    if (all[i].trace != trace || all[i].context != context) continue;
    all[i] = all[--tracers.count];
    return;
  }
}

static void *add_pushed(struct vector *list, size_t item_bytes) {
  void *item = vector_extend(list, item_bytes, 1);
  if (!item) report_fatal("out of memory while gathering roots");
  return item;
}

static void copy_word(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  (void)visitor, (void)slot;
  *(uintptr_t *)add_pushed(&pushed_words, sizeof target) = target;
}

void roots_push(struct range range, bool as_stack) {
  if (as_stack)
    visit_words(&(tine_visitor){.reference = copy_word}, range);
  else
    *(struct range *)add_pushed(&pushed_ranges, sizeof range) = range;
}

void roots_collect_from_embedder(void) {
  pushed_ranges.count = pushed_words.count = 0;
  if (embedder.push_roots) embedder.push_roots();
}

struct visit {
  tine_visitor *visitor;
  root_source_fn on_source;
};

static void notify(const struct visit *visit, enum root_kind kind, const char *name,
                   const struct thread *thread, const struct interior_rule *interior) {
  if (visit->on_source)
    visit->on_source(visit->visitor, &(struct root_source){kind, name, thread, interior});
}

static void scan(struct range range, void *context) {
  scanned_bytes += saturating_subtract(range.end, range.start);
  tine_visitor *visitor = ((const struct visit *)context)->visitor;
  if (!visitor->defer_words || !visitor->defer_words(visitor, range)) visit_words(visitor, range);
}

static void scan_unless_excluded(struct range range, void *context) {
  while (range.start < range.end) {
    struct range skipped = range_set_floor(&excluded, range.end - 1);
    scan((struct range){max_size(range.start, skipped.end), range.end}, context);
    range.end = skipped.start;
  }
}

static void scan_module(const struct module_data *data, void *context) {
  if (data->in_library && skip_libraries) return;
  if (embedder.scans_data && !embedder.scans_data(data->path, data->range)) return;
  notify(context, ROOT_STATIC, data->path, nullptr, &heap_interior);
  scan_unless_excluded(data->range, context);
}

static void scan_registered(struct visit *visit) {
  notify(visit, ROOT_REGISTERED, "registered range", nullptr, &heap_interior);
  range_set_each(&registered, scan_unless_excluded, visit);
  VECTOR_EACH(struct tracer, tracer, &tracers) {
    notify(visit, ROOT_TRACER, tracer->name, nullptr, &any_interior);
    tracer->trace(nullptr, visit->visitor, tracer->context);
  }
}

static void scan_pushed(struct visit *visit) {
  notify(visit, ROOT_CLIENT, "pushed by the program", nullptr, &heap_interior);
  VECTOR_EACH(struct range, range, &pushed_ranges) scan(*range, visit);
  notify(visit, ROOT_CLIENT, "stack pushed by the program", nullptr, &any_interior);
  uintptr_t words = (uintptr_t)pushed_words.items;
  scan((struct range){words, words + pushed_words.count * WORD_BYTES}, visit);
}

static void scan_stacks(struct visit *visit) {
  notify(visit, ROOT_STACK, "coroutine stack", nullptr, &any_interior);
  coroutines_each_in_use(scan, visit);
  EACH_THREAD(thread) {
    notify(visit, ROOT_STACK, "stack", thread, &any_interior);
    struct range known = coroutines_find_stack(thread->stack_pointer);
    if (!known.end) known = range_set_floor(&registered, thread->stack_pointer);
    scanned_bytes += stacks_visit(thread, known, visit->visitor);
  }
}

void roots_visit(tine_visitor *visitor, root_source_fn on_source, bool recent_only) {
  ASSERT_WORLD_STOPPED();
  struct visit visit = {visitor, on_source};
  scanned_bytes = 0;
  if (!embedder.is_cooperative) modules_each_data(scan_module, &visit);
  scan_registered(&visit);
  notify(&visit, ROOT_REGISTERED, "root slot or pin", nullptr, &any_interior);
  pins_visit_roots(visitor, recent_only);
  notify(&visit, ROOT_REGISTERED, "thread result", nullptr, &any_interior);
  thread_results_visit_roots(visitor);
  notify(&visit, ROOT_COLLECTOR, "held by the collector", nullptr, &any_interior);
  if (roots_visit_weak_tables) roots_visit_weak_tables(visitor, recent_only);
  if (embedder.is_cooperative) return;
  EACH_THREAD(thread) {
    notify(&visit, ROOT_THREAD_LOCAL, "thread-local storage", thread, &heap_interior);
    modules_each_thread_block(thread->thread_pointer, scan, &visit);
  }
  scan_pushed(&visit);
  scan_stacks(&visit);
}

size_t roots_get_scanned_bytes(void) {
  return scanned_bytes;
}
