#include "cli/heap_dump/allocation_sites.h"

#include "cli/support/record.h"

// A return address may lie just past the end of its function.
static CodeLocation locate_frame(const Graph *graph, size_t frame) {
  return symbolizer_resolve(graph->symbolizer,
                            g_array_index(graph->dump->frames, uint64_t, frame) - 1);
}

// Where the collector is linked into the program, only names can tell its frames from the others.
static bool has_collector_name(CodeLocation frame) {
  static const char *const patterns[] = {"tine_*",
                                         "GC_*",
                                         "libgc_allocate*",
                                         "allocate",
                                         "allocate_list",
                                         "allocate_untyped_nearby*",
                                         "allocate_without_allocator*",
                                         "allocate_builtin*",
                                         "allocate_resized*",
                                         "allocate_extend_large*",
                                         "sampling_check_threshold*",
                                         "take_sample*",
                                         "library_type_new*",
                                         "*interceptor_backtrace*"};
  for (size_t i = 0; frame.symbol && i < G_N_ELEMENTS(patterns); i++)
    if (g_pattern_match_simple(patterns[i], frame.symbol->name)) return true;
  return false;
}

// A stack starts inside the collector.
static size_t find_first_program_frame(const Graph *graph, size_t frame, size_t end) {
  const DumpModule *program = (const DumpModule *)graph->dump->modules->data, *collector = nullptr;
  for (size_t first = frame; frame < end; frame++) {
    CodeLocation location = locate_frame(graph, frame);
    if (frame == first || has_collector_name(location))
      collector = location.module;
    else if (location.module != collector || collector == program)
      break;
  }
  return frame;
}

static const char *intern_frame_name(const Graph *graph, GStringChunk *strings, size_t frame,
                                     size_t end) {
  if (frame >= end) return nullptr;
  g_autofree char *name = code_location_format(locate_frame(graph, frame),
                                               g_array_index(graph->dump->frames, uint64_t, frame));
  return g_string_chunk_insert_const(strings, name);
}

// Returns the index in `profile->sites` for a call stack. Stacks may differ above the caller.
static size_t find_or_add_site(const Graph *graph, const Site *stack, AllocationProfile *profile,
                               GHashTable *index_by_key) {
  size_t end = stack->first_frame + stack->frame_count;
  size_t frame = find_first_program_frame(graph, stack->first_frame, end);
  AllocationSite site = {.function =
                             intern_frame_name(graph, profile->strings, frame, end) ?: "unknown",
                         .caller = intern_frame_name(graph, profile->strings, frame + 1, end)};
  g_autofree char *key = g_strjoin("\n", site.function, site.caller, nullptr);
  void *index;
  if (g_hash_table_lookup_extended(index_by_key, key, nullptr, &index))
    return GPOINTER_TO_SIZE(index);
  g_hash_table_insert(index_by_key, g_steal_pointer(&key), GSIZE_TO_POINTER(profile->sites->len));
  return g_array_append_val(profile->sites, site)->len - 1;
}

static void add_samples(const Graph *graph, AllocationProfile *profile,
                        const size_t *site_indexes) {
  const Dump *dump = graph->dump;
  // Bytes by group and function.
  g_autoptr(GHashTable) weights = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
  g_autofree uint64_t *max_weights = g_new0(uint64_t, dump->groups->len);
  RECORDS_EACH(const Sample, sample, dump->samples) {
    if (graph->ranks[sample->object] == RANK_UNREACHABLE) continue;
    AllocationSite *site =
        &g_array_index(profile->sites, AllocationSite, site_indexes[sample->site]);
    site->live_bytes += sample->weight_bytes;
    site->sample_count++;
    g_hash_table_insert(profile->by_object, GUINT_TO_POINTER(sample->object),
                        (char *)site->function);

    uint32_t group = object_get_group_index(dump, sample->object);
    char *key = g_strdup_printf("%u %s", group, site->function);
    uint64_t weight_bytes =
        GPOINTER_TO_SIZE(g_hash_table_lookup(weights, key)) + sample->weight_bytes;
    g_hash_table_insert(weights, key, GSIZE_TO_POINTER(weight_bytes));
    if (weight_bytes <= max_weights[group]) continue;
    max_weights[group] = weight_bytes;
    profile->by_group[group] = site->function;
  }
}

AllocationProfile *allocation_profile_build(const Graph *graph) {
  const Dump *dump = graph->dump;
  AllocationProfile *profile = g_new(AllocationProfile, 1);
  *profile = (AllocationProfile){records_new(sizeof(AllocationSite), nullptr),
                                 g_new0(const char *, dump->groups->len),
                                 g_hash_table_new(nullptr, nullptr), g_string_chunk_new(4096)};
  g_autoptr(GHashTable) index_by_key =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
  g_autofree size_t *site_indexes = g_new(size_t, dump->sites->len);
  for (guint i = 0; i < dump->sites->len; i++) {
    const Site *stack = &g_array_index(dump->sites, Site, i);
    site_indexes[i] = find_or_add_site(graph, stack, profile, index_by_key);
    g_array_index(profile->sites, AllocationSite, site_indexes[i]).allocated_bytes +=
        stack->allocated_bytes;
  }
  add_samples(graph, profile, site_indexes);
  RECORDS_SORT_DESCENDING(profile->sites, AllocationSite, allocated_bytes);
  RECORDS_SORT_DESCENDING(profile->sites, AllocationSite, live_bytes);
  return profile;
}

void allocation_profile_free(AllocationProfile *profile) {
  g_array_unref(profile->sites);
  g_free(profile->by_group);
  g_hash_table_unref(profile->by_object);
  g_string_chunk_free(profile->strings);
  g_free(profile);
}
