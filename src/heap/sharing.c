#include "heap/sharing.h"

#include <string.h>
#include <unistd.h>

#include "heap/span.h"
#include "platform/memory.h"
#include "platform/page_tracking.h"

// Further forks share the last sentinel page, which only keeps their spans copy-on-write shared for
// longer.
enum { MAX_SENTINELS = 8 };

// A child maps the sentinel pages of all earlier forks too, so the newest is the first to be
// unshared.
static struct sentinel {
  volatile uint64_t *page; // null if there is none.
  uint32_t shared_below_epoch;
} sentinels[MAX_SENTINELS];
static size_t sentinel_count;
static pid_t parent, last_to_fork;

static void share(struct sentinel *sentinel) {
  STORE_RELAXED(heap.shared_below_epoch, ++heap.fork_epoch);
  sentinel->shared_below_epoch = heap.shared_below_epoch;
}

// A span that is still worth filling goes back to the head of its list, so none is met twice.
static void settle_listed_spans(void) {
  for (struct pool *pool = types.used_pools; pool; pool = pool->next_used) {
    for (size_t span = pool->listed, next; span; span = next) {
      next = heap.spans[span].next;
      span_settle(span);
    }
  }
}

void sharing_begin(void) {
  last_to_fork = getpid();
  if (sentinel_count < MAX_SENTINELS) {
    struct sentinel *sentinel = &sentinels[sentinel_count++];
    if (!sentinel->page) sentinel->page = mapping_create(mapping_get_page_bytes());
    // The content is unique, so that same-page merging does not make the page look shared.
    if (sentinel->page) *sentinel->page = (uint64_t)last_to_fork << 32 | heap.fork_epoch;
  }
  share(&sentinels[sentinel_count - 1]);
  settle_listed_spans();
}

void sharing_begin_without_sentinel(void) {
  last_to_fork = getppid();
  if (sentinel_count < MAX_SENTINELS) sentinels[sentinel_count++].page = nullptr;
  share(&sentinels[sentinel_count - 1]);
}

void sharing_inherit(void) {
  parent = last_to_fork;
  heap.inherited_below_epoch = heap.shared_below_epoch;
  heap.fill_any_hole = false;
  settle_listed_spans();
  heap.inherited_end = blocks_used_end();
  blocks_avoid_huge_pages(0, heap.block_count);
}

static bool found_unshared;

static void record_unshared(struct range) {
  found_unshared = true;
}

static bool is_shared(const struct sentinel *sentinel) {
  found_unshared = false;
  if (sentinel->page) (void)*sentinel->page; // It may have been swapped out.
  uintptr_t page = (uintptr_t)sentinel->page;
  if (page && pages_each_unshared((struct range){page, page + 1}, record_unshared))
    return !found_unshared;
  // There is no telling, as after setuid. An orphan at least knows that its parent has gone.
  return !heap.inherited_below_epoch || getppid() == parent;
}

void sharing_refresh(void) {
  size_t count = sentinel_count;
  while (sentinel_count && !is_shared(&sentinels[sentinel_count - 1])) sentinel_count--;
  if (sentinel_count == count) return;
  STORE_RELAXED(heap.shared_below_epoch,
                sentinel_count ? sentinels[sentinel_count - 1].shared_below_epoch : 0);
  if (heap.shared_below_epoch < heap.inherited_below_epoch) {
    // Nothing recorded the stores from what is still inherited to what has just become our own.
    heap.inherited_below_epoch = heap.shared_below_epoch;
    if (heap.inherited_below_epoch)
      memset(heap.card_masks[MASKS_SINCE_FORK], 0xff, heap.block_count * sizeof(uint64_t));
  }
  spans_settle_all();
}
