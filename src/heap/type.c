#include "heap/type.h"

#include <stdio.h>
#include <string.h>

#include "support/arena.h"

enum { MAX_SPAN_BLOCKS = 8 };

struct types types;

static bool build_pattern(struct object_type *type, const tine_layout *layout) {
  size_t fixed_words = 0;
  for (size_t i = 0; i < layout->reference_count; i++)
    fixed_words = max_size(fixed_words, layout->references[i] / WORD_BYTES + 1);
  bool repeats = layout->element_reference_count != 0;
  type->fixed_words = repeats ? layout->size_bytes / WORD_BYTES : fixed_words;
  type->element_words = repeats ? layout->element_bytes / WORD_BYTES : 1;

  // It runs on past the first element, so that a window can start anywhere in that.
  size_t length = type->fixed_words + type->element_words + 128;
  uint64_t *pattern = arena_allocate(divide_up(length, 64) * sizeof *pattern);
  if (!pattern) return false;
  for (size_t i = 0; i < layout->reference_count; i++)
    bit_set(pattern, layout->references[i] / WORD_BYTES);
  for (size_t i = 0; i < layout->element_reference_count; i++)
    for (size_t word = type->fixed_words + layout->element_references[i] / WORD_BYTES;
         word < length; word += type->element_words)
      bit_set(pattern, word);
  type->pattern = pattern;
  return true;
}

static bool copy_field_names(struct object_type *type, const tine_layout *layout) {
  if (!layout->reference_names) return true;
  type->field_names = arena_copy(layout->reference_names, strlen(layout->reference_names) + 1);
  type->named_count = layout->reference_count;
  type->named_offsets = type->named_count
                            ? arena_copy(layout->references, type->named_count * sizeof(size_t))
                            : &type->named_count;
  return type->field_names && type->named_offsets;
}

void type_describe_field(const struct object_type *type, size_t offset, char *text,
                         size_t capacity) {
  snprintf(text, capacity, "the field at offset %zu", offset);
  const char *name = type->field_names;
  for (size_t i = 0, length; i < type->named_count; i++, name += length) {
    name += strspn(name, ", ");
    length = strcspn(name, ",");
    if (length && type->named_offsets[i] == offset)
      snprintf(text, capacity, "the field %.*s (offset %zu)", (int)length, name, offset);
  }
}

enum write_tracking type_choose_write_tracking(const tine_layout *layout) {
  if (!layout->trace && !layout->reference_count && !layout->element_reference_count)
    return TRACK_NOTHING;
  if (!(layout->flags & TINE_TYPE_NO_BARRIER)) return TRACK_BARRIER;
  return layout->trace && !(layout->flags & TYPE_TRACKED_BY_PAGES) ? TRACK_NEVER : TRACK_PAGES;
}

static size_t compute_slot_bytes(const struct object_type *type, size_t size_bytes) {
  return type->public.element_bytes ? size_class_get_bytes(size_class_from_bytes(size_bytes))
                                    : max_size(GRANULE_BYTES, round_up(size_bytes, WORD_BYTES));
}

// No thread's table of cursors reaches this offset, so the inline paths fail without reading it.
constexpr size_t NO_CURSOR_OFFSET = SIZE_MAX / 2;

// The inline paths read each of these fields once, and fail on the value that it replaces.
static void enable_fast_paths(struct object_type *type) {
  struct tine_type *paths = &type->public;
  if (paths->slot_bytes)
    STORE_RELAXED(paths->cursor_offset,
                  type_get_allocator_index(type, paths->size_bytes) * TINE_CURSOR_STRIDE_);
  STORE_RELAXED(paths->class_cursors_offset, (size_t)type->first_allocator * TINE_CURSOR_STRIDE_);
}

static void describe_fast_paths(struct object_type *type) {
  struct tine_type *paths = &type->public;
  paths->cursor_offset = paths->class_cursors_offset = NO_CURSOR_OFFSET;
  if (paths->size_bytes <= MAX_SLOT_BYTES)
    paths->slot_bytes = compute_slot_bytes(type, paths->size_bytes);
  if (paths->element_bytes && paths->size_bytes <= MAX_FINE_BYTES)
    paths->inline_count_limit = (MAX_FINE_BYTES - paths->size_bytes) / paths->element_bytes + 1;
}

bool type_create_pools(struct object_type *type) {
  uint32_t pool_count = type->public.element_bytes ? SIZE_CLASS_COUNT : 1;
  if (types.allocator_count > INT32_MAX ||
      !(type->pools = arena_allocate(pool_count * sizeof(struct pool))))
    return false;
  type->first_allocator = types.allocator_count;
  types.allocator_count += pool_count;
  enable_fast_paths(type);
  STORE_RELEASE(type->host, nullptr);
  return true;
}

struct object_type *type_define(const tine_layout *layout, const struct object_type *host) {
  struct object_type *type = arena_allocate(sizeof *type);
  if (!type) return nullptr;
  unsigned flags = layout->flags;
  *type = (struct object_type){
      .public = {.size_bytes = layout->size_bytes, .element_bytes = layout->element_bytes},
      .name = arena_copy(layout->name, strlen(layout->name) + 1),
      .next = types.newest,
      .id = types.count,
      .host = host,
      .tracking = type_choose_write_tracking(layout),
      .ambiguous = flags & TYPE_AMBIGUOUS,
      .zeroed = !(flags & TINE_TYPE_UNZEROED) || layout->on_death,
      .movable = flags & TINE_TYPE_MOVABLE,
      .permanent = flags & TINE_TYPE_PERMANENT,
      .tagged = layout->tagging.tag_mask || layout->tagging.strip_mask,
      .tagging = layout->tagging,
      .trace = layout->trace,
      .on_death = layout->on_death,
      .context = layout->context,
      .large_pool = {.type = type}};
  describe_fast_paths(type);
  if (!type->name || !build_pattern(type, layout) || !copy_field_names(type, layout) ||
      !(host || type_create_pools(type)))
    return nullptr;
  types.newest = type;
  types.count++;
  types.any_has_barrier |= type->tracking == TRACK_BARRIER;
  return type;
}

bool types_start(void) {
  static const char *const names[BUILTIN_TYPE_COUNT] = {"untyped", "data", "permanent untyped",
                                                        "permanent data"};
  static const size_t every_word[] = {0};
  for (int i = 0; i < BUILTIN_TYPE_COUNT; i++) {
    bool words = i == TYPE_WORDS || i == TYPE_PERMANENT_WORDS;
    tine_layout layout = {.name = names[i],
                          .element_bytes = words ? WORD_BYTES : 1,
                          .element_references = every_word,
                          .element_reference_count = words,
                          .flags = TYPE_AMBIGUOUS | TINE_TYPE_NO_BARRIER |
                                   (words ? 0 : TINE_TYPE_UNZEROED) |
                                   (i >= TYPE_PERMANENT_WORDS ? TINE_TYPE_PERMANENT : 0)};
    if (!types.builtin[i] && !(types.builtin[i] = type_define(&layout, nullptr))) return false;
  }
  return true;
}

pointer_map_bits type_get_pointer_map(const struct object_type *type, size_t slot_bytes) {
  if (type->tracking == TRACK_NOTHING) return 0;
  size_t words = slot_bytes / WORD_BYTES, period = type->fixed_words + type->element_words;
  if (type->trace || type->is_host)
    return POINTER_MAP_RANGE | POINTER_MAP_BY_TYPE | (pointer_map_bits)words;
  if (bits_count(type->pattern, type->fixed_words, period) == 0)
    words = min_size(words, type->fixed_words);
  if (!type->tagged && words <= POINTER_MAP_MASK_WORDS)
    return (pointer_map_bits)type_get_reference_mask(type, 0, words);
  size_t checked = min_size(words, period);
  bool uniform = !type->tagged && bits_count(type->pattern, 0, checked) == checked;
  return POINTER_MAP_RANGE | (uniform ? 0 : POINTER_MAP_BY_TYPE) | (pointer_map_bits)words;
}

// The fewest blocks that waste at most a sixteenth, or else those that waste least.
static uint32_t choose_span_block_count(size_t slot_bytes) {
  size_t best = 0, best_waste = SIZE_MAX;
  for (size_t count = divide_up(slot_bytes, BLOCK_BYTES); count <= MAX_SPAN_BLOCKS; count++) {
    size_t waste = count * BLOCK_BYTES % slot_bytes / count;
    if (waste < best_waste) best = count, best_waste = waste;
    if (waste <= BLOCK_BYTES / 16) break;
  }
  return (uint32_t)best;
}

struct pool *type_get_pool(const struct object_type *type, size_t size_bytes) {
  if (size_bytes > MAX_SLOT_BYTES) return (struct pool *)&type->large_pool;
  size_t allocator = type_get_allocator_index(type, size_bytes);
  struct pool *pool = &type->pools[allocator - type->first_allocator];
  if (pool->type) return pool;
  size_t slot_bytes = compute_slot_bytes(type, size_bytes);
  *pool = (struct pool){.type = type,
                        .next_used = types.used_pools,
                        .slot_bytes = slot_bytes,
                        .pointer_map = type_get_pointer_map(type, slot_bytes),
                        .span_blocks = choose_span_block_count(slot_bytes),
                        .allocator = (uint32_t)allocator,
                        .frees_plainly = !type_has_callbacks(type) && !type->is_host};
  types.used_pools = pool;
  types.used_pool_count++;
  return pool;
}
