// The settings that libgc exports both as variables and through functions.
#include "libgc/adapter.h"
#include "libgc/disclaim.h"

constexpr int DEFAULT_DIVISOR = 3;
constexpr int DEFAULT_HEADROOM_PERCENT = 60;
constexpr int MIN_HEADROOM_PERCENT = 5;
constexpr uint64_t MIN_TIME_LIMIT_NS = 500000;

static void push_nothing(void) {}

static void *return_null(size_t) {
  return nullptr;
}

int GC_all_interior_pointers = 1;
int GC_dont_expand;
int GC_dont_gc;
int GC_dont_precollect;
int GC_finalize_on_demand;
int GC_find_leak;
int GC_full_freq = 19;
int GC_java_finalization = 1;
int GC_no_dls;
int GC_use_entire_heap;
GC_word GC_free_space_divisor = DEFAULT_DIVISOR;
GC_word GC_max_retries;
unsigned long GC_time_limit = GC_TIME_UNLIMITED;
GC_oom_func GC_oom_fn = return_null;
GC_finalizer_notifier_proc GC_finalizer_notifier;
GC_push_other_roots_proc GC_push_other_roots = push_nothing;

static unsigned long time_limit_extra_ns;

// The default divisor stands for the collector's default growth factor.
static size_t get_headroom_percent(void) {
  if (GC_dont_expand) return MIN_HEADROOM_PERCENT;
  if (!GC_free_space_divisor) return DEFAULT_HEADROOM_PERCENT;
  return max_size(MIN_HEADROOM_PERCENT,
                  DEFAULT_HEADROOM_PERCENT * DEFAULT_DIVISOR / GC_free_space_divisor);
}

void libgc_apply_variables(void) {
  static size_t applied_percent = DEFAULT_HEADROOM_PERCENT;
  static uint64_t applied_limit_ns = GC_TIME_UNLIMITED * MILLISECOND_NS;
  HOLD_HEAP_LOCK;
  if (!heap_has_started()) return;
  libgc_apply_static_roots();
  if (GC_find_leak) libgc_start_disclaim();
  if (libgc_extra_bytes != (GC_all_interior_pointers != 0)) {
    libgc_extra_bytes = GC_all_interior_pointers != 0;
    interior_allow_any(GC_all_interior_pointers);
  }
  size_t percent = get_headroom_percent();
  if (applied_percent != percent) {
    applied_percent = percent;
    libgc_set_option("growth-factor", "%zu.%02zu", 1 + percent / 100, percent % 100);
  }
  uint64_t limit_ns = GC_time_limit < GC_TIME_UNLIMITED
                          ? GC_time_limit * MILLISECOND_NS + time_limit_extra_ns
                          : GC_TIME_UNLIMITED * MILLISECOND_NS;
  if (applied_limit_ns != limit_ns) {
    applied_limit_ns = limit_ns;
    libgc_set_option("pause-goal", "%zuns", max_size(limit_ns, MIN_TIME_LIMIT_NS));
  }
}

#define ACCESSORS(type, name)                                                                      \
  void GC_set_##name(type value) {                                                                 \
    HOLD_HEAP_LOCK;                                                                                \
    GC_##name = value;                                                                             \
    libgc_apply_variables();                                                                       \
  }                                                                                                \
  type GC_get_##name(void) {                                                                       \
    return LOAD_RELAXED(GC_##name);                                                                \
  }

ACCESSORS(int, all_interior_pointers)
ACCESSORS(int, dont_expand)
ACCESSORS(int, dont_precollect)
ACCESSORS(int, finalize_on_demand)
ACCESSORS(int, find_leak)
ACCESSORS(int, full_freq)
ACCESSORS(int, java_finalization)
ACCESSORS(int, no_dls)
ACCESSORS(GC_word, free_space_divisor)
ACCESSORS(GC_word, max_retries)
ACCESSORS(unsigned long, time_limit)
ACCESSORS(GC_oom_func, oom_fn)
ACCESSORS(GC_finalizer_notifier_proc, finalizer_notifier)
ACCESSORS(GC_push_other_roots_proc, push_other_roots)

void GC_set_time_limit_tv(struct GC_timeval_s limit) {
  HOLD_HEAP_LOCK;
  time_limit_extra_ns = limit.tv_nsec;
  GC_set_time_limit(limit.tv_ms);
}

struct GC_timeval_s GC_get_time_limit_tv(void) {
  HOLD_HEAP_LOCK;
  return (struct GC_timeval_s){GC_time_limit, time_limit_extra_ns};
}

// These tune parts of libgc that tine does not have. They are kept for their getters.
static GC_word bytes_per_finalizer = 10000;
static int manual_tracking_allowed, prior_attempts = 1, rate_pages = 10;

LOCKED_ACCESSORS(GC_word, allocd_bytes_per_finalizer, bytes_per_finalizer)
LOCKED_ACCESSORS(int, manual_vdb_allowed, manual_tracking_allowed)
LOCKED_ACCESSORS(int, max_prior_attempts, prior_attempts)
LOCKED_ACCESSORS(int, rate, rate_pages)
