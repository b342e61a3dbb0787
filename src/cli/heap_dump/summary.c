#include "cli/heap_dump/summary.h"

constexpr int MAX_CHAIN_DISTANCE = 8;
constexpr uint64_t MAX_SIZE_CLASS_BYTES = 128 << 10;

static void add_roots(HeapSummary *summary, const Graph *graph) {
  const Dump *dump = graph->dump;
  RootSummary *roots = (RootSummary *)g_array_set_size(summary->roots, graph->roots->len)->data;
  summary->shared_bytes = graph->retained_bytes[graph->top];
  for (uint32_t node = dump->object_count; node < graph->top; node++) {
    const Root *root = node_get_root(graph, node);
    summary->shared_bytes -= graph->retained_bytes[node];
    roots[node - dump->object_count] = (RootSummary){intern_text(summary->strings, root->name),
                                                     root->kind, graph->retained_bytes[node], 0};
  }
  for (uint32_t object = 0; object < dump->object_count; object++)
    if (graph->ranks[object] != RANK_UNREACHABLE)
      roots[graph->nearest_roots[object] - dump->object_count].nearest_bytes +=
          node_get_size(graph, object);
  RECORDS_SORT_DESCENDING(summary->roots, RootSummary, nearest_bytes);
  RECORDS_SORT_DESCENDING(summary->roots, RootSummary, retained_bytes);
}

ObjectSummary object_summarise(const Graph *graph, const AllocationProfile *profile,
                               uint32_t object, GStringChunk *strings) {
  return (ObjectSummary){
      .address = make_address(object_get_address(graph->dump, object)),
      .type = intern_text(strings, object_get_group(graph->dump, object)->name),
      .size_bytes = make_count(node_get_size(graph, object)),
      .retained_bytes = make_count(graph->retained_bytes[object]),
      .root = intern_text(strings, node_get_root(graph, graph->nearest_roots[object])->name),
      .site =
          intern_text(strings, g_hash_table_lookup(profile->by_object, GUINT_TO_POINTER(object))),
  };
}

// Of a list or a tree, only the first node is listed.
static bool continues_chain(const Graph *graph, uint32_t object) {
  uint32_t group = object_get_group_index(graph->dump, object),
           ancestor = graph->dominators[object];
  for (int step = 0; step < MAX_CHAIN_DISTANCE && node_is_object(graph, ancestor); step++) {
    if (object_get_group_index(graph->dump, ancestor) == group) return true;
    ancestor = graph->dominators[ancestor];
  }
  return false;
}

static int compare_retained(const void *left, const void *right, void *retained_bytes) {
  uint64_t first = ((const uint64_t *)retained_bytes)[*(const uint32_t *)left];
  uint64_t second = ((const uint64_t *)retained_bytes)[*(const uint32_t *)right];
  return (first < second) - (first > second);
}

static void keep_largest(GArray *objects, const Graph *graph, size_t limit) {
  g_array_sort_with_data(objects, compare_retained, graph->retained_bytes);
  g_array_set_size(objects, MIN(objects->len, limit));
}

static void add_objects(HeapSummary *summary, const Graph *graph, const AllocationProfile *profile,
                        size_t limit) {
  g_autoptr(GArray) best = g_array_new(FALSE, FALSE, sizeof(uint32_t));
  uint64_t threshold_bytes = 0;
  for (uint32_t object = 0; object < graph->dump->object_count; object++) {
    if (graph->retained_bytes[object] <= threshold_bytes || continues_chain(graph, object))
      continue;
    if (g_array_append_val(best, object)->len < 2 * limit) continue;
    keep_largest(best, graph, limit);
    threshold_bytes = graph->retained_bytes[g_array_index(best, uint32_t, limit - 1)];
  }
  keep_largest(best, graph, limit);
  RECORDS_EACH(const uint32_t, object, best) {
    ObjectSummary entry = object_summarise(graph, profile, *object, summary->strings);
    g_array_append_val(summary->objects, entry);
  }
}

// Adds the span's reachable objects to their types, and returns how many there are.
static uint64_t add_reachable_objects(TypeSummary *types, const Graph *graph, const Span *span) {
  uint64_t count = 0;
  for (uint32_t i = 0, object = span->first_object; i < span->object_count; i++, object++) {
    if (graph->ranks[object] == RANK_UNREACHABLE) continue;
    TypeSummary *type = &types[object_get_group_index(graph->dump, object)];
    type->object_count++;
    type->size_bytes += object_get_size(graph->dump, object);
    count++;
  }
  return count;
}

static SizeClassSummary *find_or_add_size_class(GArray *classes, GHashTable *index_by_size,
                                                uint64_t slot_bytes) {
  OptionalCount size = make_count_if(slot_bytes <= MAX_SIZE_CLASS_BYTES, slot_bytes);
  void *index;
  if (!g_hash_table_lookup_extended(index_by_size, GSIZE_TO_POINTER(size.value), nullptr, &index)) {
    index = GSIZE_TO_POINTER(classes->len);
    g_hash_table_insert(index_by_size, GSIZE_TO_POINTER(size.value), index);
    g_array_append_vals(classes, &(SizeClassSummary){.slot_bytes = size}, 1);
  }
  return &g_array_index(classes, SizeClassSummary, GPOINTER_TO_SIZE(index));
}

static void add_span(SizeClassSummary *size_class, const Span *span, uint64_t live_count) {
  uint64_t unused_bytes = span->size_bytes - span->allocated_count * span->slot_bytes;
  uint64_t released_bytes = MIN(span->released_bytes, unused_bytes);
  size_class->block_bytes += span->size_bytes;
  size_class->live_bytes += live_count * span->slot_bytes;
  size_class->garbage_bytes += (span->allocated_count - live_count) * span->slot_bytes;
  size_class->free_bytes += unused_bytes - released_bytes;
  size_class->released_bytes += released_bytes;
}

static void finish_size_classes(HeapSummary *summary) {
  RECORDS_EACH(SizeClassSummary, size_class, summary->size_classes) {
    summary->garbage_bytes += size_class->garbage_bytes;
    summary->free_bytes += size_class->free_bytes;
    summary->block_bytes += size_class->block_bytes;
    uint64_t resident_bytes = size_class->block_bytes - size_class->released_bytes;
    size_class->fragmentation = (double)size_class->free_bytes / (double)MAX(resident_bytes, 1);
  }
  RECORDS_SORT_DESCENDING(summary->size_classes, SizeClassSummary, free_bytes);
}

static void add_types_and_size_classes(HeapSummary *summary, const Graph *graph,
                                       const AllocationProfile *profile) {
  const Dump *dump = graph->dump;
  g_autofree TypeSummary *types = g_new0(TypeSummary, dump->groups->len);
  g_autoptr(GHashTable) index_by_size = g_hash_table_new(nullptr, nullptr);
  RECORDS_EACH(const Span, span, dump->spans) {
    uint64_t count = add_reachable_objects(types, graph, span);
    summary->object_count += count;
    add_span(find_or_add_size_class(summary->size_classes, index_by_size, span->slot_bytes), span,
             count);
  }
  for (guint i = 0; i < dump->groups->len; i++) {
    if (types[i].object_count == 0) continue;
    types[i].name = intern_text(summary->strings, g_array_index(dump->groups, Group, i).name);
    types[i].site = intern_text(summary->strings, profile->by_group[i]);
    g_array_append_val(summary->types, types[i]);
  }
  RECORDS_SORT_DESCENDING(summary->types, TypeSummary, size_bytes);
  finish_size_classes(summary);
}

static void add_sites(HeapSummary *summary, const AllocationProfile *profile) {
  g_array_append_vals(summary->sites, profile->sites->data, profile->sites->len);
  RECORDS_EACH(AllocationSite, site, summary->sites) {
    site->function = intern_text(summary->strings, site->function);
    site->caller = intern_text(summary->strings, site->caller);
  }
}

HeapSummary *heap_summary_build(const Graph *graph, const AllocationProfile *profile,
                                size_t max_objects) {
  static const char *const reasons[DUMP_REASONS] = {[DUMP_BY_API] = "api",
                                                    [DUMP_BY_COMMAND] = "tine dump",
                                                    [DUMP_ON_OUT_OF_MEMORY] = "out of memory"};
  const Dump *dump = graph->dump;
  g_autoptr(GDateTime) time =
      g_date_time_new_from_unix_utc((gint64)MIN(dump->unix_time, 1ULL << 37));
  g_autofree char *time_text = g_date_time_format_iso8601(time);
  GStringChunk *strings = g_string_chunk_new(4096);
  HeapSummary *summary = g_new(HeapSummary, 1);
  *summary = (HeapSummary){.strings = strings,
                           .program = intern_text(strings, dump->program),
                           .time = intern_text(strings, time_text),
                           .reason = reasons[dump->reason],
                           .pid = dump->pid,
                           .has_contents = dump->has_contents,
                           .live_bytes = graph->retained_bytes[graph->top],
                           .roots = records_new(sizeof(RootSummary), nullptr),
                           .objects = records_new(sizeof(ObjectSummary), nullptr),
                           .types = records_new(sizeof(TypeSummary), nullptr),
                           .sites = records_new(sizeof(AllocationSite), nullptr),
                           .size_classes = records_new(sizeof(SizeClassSummary), nullptr)};
  add_roots(summary, graph);
  add_objects(summary, graph, profile, max_objects);
  add_types_and_size_classes(summary, graph, profile);
  add_sites(summary, profile);
  return summary;
}

void heap_summary_truncate(HeapSummary *summary, size_t max_rows) {
  GArray *arrays[] = {summary->roots, summary->objects, summary->types, summary->sites,
                      summary->size_classes};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) records_truncate(arrays[i], max_rows);
}

void heap_summary_free(HeapSummary *summary) {
  GArray *arrays[] = {summary->roots, summary->objects, summary->types, summary->sites,
                      summary->size_classes};
  for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) g_array_unref(arrays[i]);
  g_string_chunk_free(summary->strings);
  g_free(summary);
}
