#include "diagnostics/verifier.h"

#include "collector/concurrent.h"
#include "collector/evacuation.h"
#include "diagnostics/verifier_tables.h"
#include "support/report.h"
#include "trace/roots.h"

constexpr int BATCH_OBJECTS = 32;
constexpr size_t OWN_FRAMES_BYTES = 16 * KIB;

struct check {
  tine_visitor visitor;
  const struct trace *trace;
  enum collection_kind scope;
  struct root_source root;
  struct object holder; // Has no address while the roots are visited.
};

static struct vector pending; // Of uintptr_t.

static void require_memory(bool obtained) {
  if (!obtained) report_fatal("heap check: out of memory for the checker's own tables");
}

READS_ANY_MEMORY static uint32_t hash_card(size_t card) {
  const uint64_t *words = (const uint64_t *)(heap.base + card * CARD_BYTES);
  uint64_t hash = 0;
  for (size_t i = 0; i < CARD_BYTES / sizeof *words; i++)
    hash += (words[i] ^ words[i] >> 29) * (0x9e3779b97f4a7c15 + 2 * i);
  return (uint32_t)(hash * 0xd6e8feb86659fd93 >> 32);
}

// At the end of a collection: records the contents of old objects that have no barrier.
static void hash_pages(void) {
  require_memory(heap_map_table(heap.card_hashes));
  EACH_BLOCK_IN(BLOCKS_UNBARRIERED, block) {
    if (!heap.spans[block_get_span(block)].has_old) continue;
    for (size_t card = block * CARDS_PER_BLOCK; card < (block + 1) * CARDS_PER_BLOCK; card++)
      heap.card_hashes[card] = hash_card(card);
  }
}

// A registered range or an object may hold the stack that this pause runs on, where the collector's
// own frames have left addresses since the trace scanned it.
static bool is_in_own_frames(uintptr_t source) {
  return current_thread->stack_pointer - source - 1 < OWN_FRAMES_BYTES;
}

// A word that has lain unchanged in an object which this collection need not trace is no reference
// to what has since been allocated at its address.
static bool is_stale_word(const struct check *check) {
  struct object holder = check->holder;
  if (!holder.address || span_get_type(holder.span)->tracking != TRACK_PAGES) return false;
  bool traced = check->scope == COLLECTION_FULL ||
                (check->scope == COLLECTION_UNSHARED ? !span_is_inherited(holder.span)
                                                     : object_has(holder, BITMAP_YOUNG));
  uintptr_t source = check->visitor.source;
  size_t card = ((heap_contains(source) ? source : holder.address) - heap.base) >> CARD_SHIFT;
  return !traced && heap.card_hashes[card] == hash_card(card);
}

[[noreturn]] static void report_reference(const struct check *check, const char *fault,
                                          uintptr_t target) {
  struct object holder = check->holder, object = object_find(target);
  const char *target_name = object.address ? object_get_type(object)->name : "freed or moved";
  if (!holder.address)
    report_fatal("heap check: %s: a root (%s) refers to the %s object at %p", fault,
                 *check->root.name ? check->root.name : "static data", target_name, (void *)target);
  char field[96] = "a traced reference";
  size_t offset = check->visitor.source - holder.address;
  if (offset < holder.size_bytes)
    type_describe_field(object_get_type(holder), offset, field, sizeof field);
  report_fatal("heap check: %s: %s of the %s object at %p refers to the %s object at %p", fault,
               field, object_get_type(holder)->name, (void *)holder.address, target_name,
               (void *)target);
}

// Stripping a tag may have changed either end of it.
static bool is_vacated_word(uintptr_t word) {
  return (word ^ VACATED_WORD) << 16 >> 24 == 0;
}

static void check_reference(tine_visitor *visitor, uintptr_t target, uintptr_t *slot) {
  const struct check *check = (const struct check *)visitor;
  struct object object = object_find(target);
  bool awaits_sweep = object.address && concurrent_get_phase() == CYCLE_SWEEPING &&
                      object_has(object, BITMAP_OLD_UNMARKED);
  if (!object.address || awaits_sweep) {
    if (slot && is_vacated_word(target))
      report_reference(check, "copied through a stale pointer", target);
    if (slot && heap_contains(target)) report_reference(check, "stale pointer", target);
    return;
  }
  const struct interior_rule *rule = check->holder.address ? &heap_interior : check->root.interior;
  if (!interior_is_valid(rule, target - object.address) || object_has(object, BITMAP_SCRATCH))
    return;
  if (object_has(object, check->trace->unmarked)) {
    if (is_stale_word(check) || is_in_own_frames(visitor->source)) return;
    bool has_barrier =
        check->holder.address && span_get_type(check->holder.span)->tracking == TRACK_BARRIER;
    report_reference(check, has_barrier ? "missing write barrier" : "lost object", target);
  }
  bit_set(span_get_bitmap(BITMAP_SCRATCH, object.span), object.slot);
  if (!heap.infos[object.span].pointer_map) return;
  uintptr_t *entry = VECTOR_ADD(&pending, uintptr_t);
  require_memory(entry);
  *entry = object.address;
}

static void record_root(tine_visitor *visitor, const struct root_source *source) {
  ((struct check *)visitor)->root = *source;
}

static void visit_permanent(struct object object, void *check) {
  tine_visit_pinned(check, (void *)object.address);
}

// Objects are taken several at a time, so that their cache misses overlap.
static void visit_batch(struct check *check) {
  uintptr_t batch[BATCH_OBJECTS];
  size_t count = min_size(pending.count, BATCH_OBJECTS);
  pending.count -= count;
  memcpy(batch, (uintptr_t *)pending.items + pending.count, count * sizeof *batch);
  for (size_t i = 0; i < count; i++) __builtin_prefetch((const void *)batch[i]);
  for (size_t i = 0; i < count; i++) {
    check->holder = object_find_slot(batch[i]);
    object_visit_references(check->holder, &check->visitor);
  }
}

// With the trace complete: traces the whole heap again, and requires that all it reaches is marked.
static void check_trace(const struct trace *trace, enum collection_kind scope) {
  require_memory(heap_map_bitmap(BITMAP_SCRATCH) && heap_map_table(heap.card_hashes));
  struct check check = {.visitor = {.reference = check_reference}, .trace = trace, .scope = scope};
  roots_visit(&check.visitor, record_root, false);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span)
    if (span_get_type(span)->permanent)
      span_each_object(span, BITMAP_ALLOCATED, visit_permanent, &check);
  while (pending.count) visit_batch(&check);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span)
    memset(span_get_bitmap(BITMAP_SCRATCH, span), 0,
           span_count_bitmap_words(span) * sizeof(uint64_t));
}

void verifier_start(void) {
  verifier_hooks = (struct verifier_hooks){check_trace, verifier_check_tables, hash_pages};
}
