#include "cli/process/sharing/diagnosis.h"

#include "cli/process/sharing/python_freeze.h"

#include <math.h>

// Any forked process copies its stack, its allocator's state and its libraries' data. A large
// runtime copies more as it starts a worker.
enum { MIN_BASELINE_BYTES = 512 << 10, MAX_BASELINE_BYTES = 4 << 20, BASELINE_PERCENT = 5 };

typedef struct {
  const char *name;
  const char *object_prefixes[2];
  const char *remedy;
  // Whether the evidence shows that `remedy` is applied already, and what is left to do then.
  bool (*is_applied)(const Inheritance *inheritance, const CopyStatistics *statistics);
  const char *next_remedy;
} RuntimeRemedy;

// Ageing writes to each object's header, and Ruby's slot sizes are multiples of 40 bytes.
static bool are_ruby_objects_old(const Inheritance *, const CopyStatistics *statistics) {
  constexpr uint64_t slot_bytes = 40;
  constexpr double min_ageing_fraction = 0.1;
  double ageing_fraction = 0;
  for (size_t i = 0; i < statistics->stride_count; i++)
    if (statistics->strides[i].stride_bytes % slot_bytes == 0)
      ageing_fraction += statistics->strides[i].fraction;
  return ageing_fraction < min_ageing_fraction;
}

static bool are_python_objects_frozen(const Inheritance *inheritance, const CopyStatistics *) {
  return python_detect_freeze(inheritance->space->target).value;
}

// Runtimes come before the collectors that they may be built on.
static const RuntimeRemedy runtimes[] = {
    {"Ruby",
     {"libruby", "ruby"},
     "Ruby keeps each object's age in its header, and a collection updates it until the object is "
     "old. Age the objects before the fork: call Process.warmup (Ruby 3.3 and later), or "
     "'4.times { GC.start }; GC.compact' (in Puma 5, nakayoshi_fork does this).",
     are_ruby_objects_old,
     "These copies do not come from ageing objects. Workers allocate into free slots of inherited "
     "pages, and fill inline caches: run typical requests in the parent before the fork, as Puma's "
     "fork_worker does."},
    {"Python",
     {"libpython", "python"},
     "CPython's cycle collector writes to the header of every container that it visits. Call "
     "gc.freeze() in the parent just before the fork, and gc.disable() early so that it leaves no "
     "holes. Reference counts still copy the page of each object that a worker uses: keep bulk "
     "data in bytes, array or mmap objects.",
     are_python_objects_frozen,
     "The parent's objects are frozen already, so the collector is not the cause. Reference counts "
     "copy the page of each object that a worker uses: keep bulk data in bytes, array or mmap "
     "objects."},
    {"Perl",
     {"libperl", "perl"},
     "Perl changes reference counts, and caches conversions in the values that it reads. Keep "
     "bulk data in a few large strings, or in a mapped file.",
     nullptr,
     nullptr},
    {"libgc",
     {"libgc.so"},
     "libgc writes free lists into the heap's pages, and allocates into the holes that a worker "
     "inherits. Start the program with 'tine run', which does neither.",
     nullptr,
     nullptr},
};

static bool uses_runtime(const AddressSpace *space, const RuntimeRemedy *runtime) {
  for (guint i = 0; i < space->objects->len; i++) {
    const LoadedObject *object = space->objects->pdata[i];
    for (size_t p = 0; p < G_N_ELEMENTS(runtime->object_prefixes); p++)
      if (runtime->object_prefixes[p] &&
          g_str_has_prefix(object->name, runtime->object_prefixes[p]))
        return true;
  }
  return false;
}

static const RuntimeRemedy *find_runtime(const AddressSpace *space) {
  // On tine no collector writes inside objects, whatever its library is called.
  MemoryUsage by_kind[REGION_KIND_COUNT] = {};
  address_space_add_by_kind(space, by_kind);
  if (by_kind[REGION_TINE_HEAP].rss_bytes > 0) return nullptr;
  for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
    if (uses_runtime(space, &runtimes[i])) return &runtimes[i];
  return nullptr;
}

static void add_strides(CopyStatistics *statistics, GHashTable *page_counts, uint64_t page_count) {
  g_autoptr(GArray) strides = records_new(sizeof(StrideFraction), nullptr);
  GHashTableIter entries;
  g_hash_table_iter_init(&entries, page_counts);
  for (void *stride_bytes, *count; g_hash_table_iter_next(&entries, &stride_bytes, &count);) {
    StrideFraction stride = {GPOINTER_TO_SIZE(stride_bytes),
                             (double)GPOINTER_TO_SIZE(count) / (double)page_count};
    if (stride.fraction >= 1.0 / MAX_STRIDES) g_array_append_val(strides, stride);
  }
  records_sort(strides, (RecordField)RECORD_FIELD(StrideFraction, stride_bytes), SORT_ASCENDING);
  RECORDS_SORT_DESCENDING(strides, StrideFraction, fraction);
  RECORDS_EACH(const StrideFraction, stride, strides)
    statistics->strides[statistics->stride_count++] = *stride;
}

static uint64_t count_pages(const PageComparison *comparison) {
  uint64_t count = 0;
  for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
    count += comparison->page_counts[pattern];
  return count;
}

CopyStatistics copy_statistics_compute(const PageComparison *comparison, uint64_t page_bytes) {
  uint64_t page_count = count_pages(comparison);
  CopyStatistics statistics = {.compared_bytes = page_count * page_bytes,
                               .differing_bytes = comparison->differing_bytes,
                               .differing_fraction = NAN};
  if (page_count == 0) return statistics;
  statistics.differing_fraction =
      (double)statistics.differing_bytes / (double)statistics.compared_bytes;
  const uint64_t *counts = comparison->page_counts;
  Pattern most_common = 0;
  for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
    statistics.pattern_fractions[pattern] = (double)counts[pattern] / (double)page_count;
    if (counts[pattern] > counts[most_common]) most_common = pattern;
  }
  statistics.pattern = pattern_get_name(most_common);
  if (comparison->strides) add_strides(&statistics, comparison->strides, page_count);
  statistics.stride_bytes =
      make_count_if(most_common == PATTERN_STRIDED && statistics.stride_count > 0,
                    statistics.strides[0].stride_bytes);
  return statistics;
}

static CopyCause find_cause(const PageComparison *comparison, uint64_t max_copied_bytes,
                            const Inheritance *inheritance) {
  uint64_t baseline_bytes =
      inheritance->pages->len * inheritance->space->target->page_bytes * BASELINE_PERCENT / 100;
  if (max_copied_bytes < CLAMP(baseline_bytes, MIN_BASELINE_BYTES, MAX_BASELINE_BYTES))
    return COPY_CAUSE_NONE;
  const uint64_t *pages = comparison->page_counts;
  if (2 * pages[PATTERN_COLLAPSED] > count_pages(comparison)) return COPY_CAUSE_HUGE_PAGES;
  uint64_t metadata_pages = pages[PATTERN_STRIDED] + pages[PATTERN_IDENTICAL];
  if (pages[PATTERN_REWRITTEN] > metadata_pages + pages[PATTERN_SCATTERED]) return COPY_CAUSE_DATA;
  return metadata_pages >= pages[PATTERN_SCATTERED] ? COPY_CAUSE_METADATA : COPY_CAUSE_SCATTERED;
}

Diagnosis diagnosis_compute(const PageComparison *comparison, uint64_t max_copied_bytes,
                            const Inheritance *inheritance) {
  static const struct {
    const char *name;
    const char *explanation;
    const char *remedy;
  } causes[] = {
      [COPY_CAUSE_NONE] = {"none", "The workers have copied little more than forking itself takes.",
                           nullptr},
      [COPY_CAUSE_METADATA] =
          {"object metadata",
           "A few bytes at a regular stride, or writes that were undone, mean marks or "
           "reference counts inside objects: whole pages are copied for bookkeeping.",
           "Move marks and counts to a side table, or freeze the objects that are "
           "made before the fork."},
      [COPY_CAUSE_SCATTERED] =
          {"scattered writes",
           "A few bytes change here and there: reference counts, counters, or new "
           "objects that fill holes in inherited pages.",
           "Keep what workers change apart from what they only read, and compact or "
           "trim the heap before the fork."},
      [COPY_CAUSE_DATA] = {"data",
                           "The workers overwrite most of these pages with data of their own.",
                           "If all workers compute the same data, compute it before the fork."},
      [COPY_CAUSE_HUGE_PAGES] =
          {"huge pages",
           "The kernel (khugepaged) copied shared pages to merge them into huge ones.",
           "Write 0 to /sys/kernel/mm/transparent_hugepage/khugepaged/max_ptes_shared, or have "
           "workers mark the range with MADV_NOHUGEPAGE."},
  };
  CopyCause cause = find_cause(comparison, max_copied_bytes, inheritance);
  const RuntimeRemedy *runtime = find_runtime(inheritance->space);
  bool is_runtime_cause =
      runtime && (cause == COPY_CAUSE_METADATA || cause == COPY_CAUSE_SCATTERED);
  CopyStatistics statistics =
      copy_statistics_compute(comparison, inheritance->space->target->page_bytes);
  const char *remedy = is_runtime_cause ? runtime->remedy : causes[cause].remedy;
  if (is_runtime_cause && runtime->is_applied && runtime->is_applied(inheritance, &statistics))
    remedy = runtime->next_remedy;
  return (Diagnosis){
      .cause = cause,
      .cause_name = causes[cause].name,
      .explanation = causes[cause].explanation,
      .runtime = runtime ? runtime->name : nullptr,
      .remedy = remedy,
      .statistics = statistics,
  };
}

void diagnosis_set_not_preloaded(Diagnosis *diagnosis, const char *remedy) {
  diagnosis->cause = COPY_CAUSE_NOT_PRELOADED;
  diagnosis->cause_name = "not preloaded";
  diagnosis->explanation =
      "The parent forked before it loaded the application, so there is little to share.";
  diagnosis->remedy = remedy;
}
