#include "cli/heap_dump/roots.h"

#include <inttypes.h>

// Without a symbol, each word is a root of its own, unless many lie close together as in a table.
enum { TABLE_GAP_BYTES = 256, TABLE_REFERENCES = 64 };

static const struct {
  const char *name;
  Rank rank;
} kinds[DUMP_ROOT_KINDS] = {
    [DUMP_ROOT_VARIABLES] = {"registered", RANK_VARIABLES},
    [DUMP_ROOT_EXACT] = {"tracer", RANK_VARIABLES},
    [DUMP_ROOT_THREAD_LOCAL] = {"thread-local", RANK_VARIABLES},
    [DUMP_ROOT_PERMANENT] = {"permanent", RANK_PERMANENT},
    [DUMP_ROOT_COLLECTOR] = {"collector", RANK_COLLECTOR},
    [DUMP_ROOT_STACK] = {"stack", RANK_STACKS},
    [DUMP_ROOT_WEAK_MAPS] = {"weak map", RANK_COLLECTOR},
};

typedef struct {
  GPtrArray *roots;
  GHashTable *by_key;
} RootCollector;

static void root_free(void *pointer) {
  Root *root = pointer;
  g_free(root->name);
  g_array_unref(root->references);
  g_free(root);
}

// Takes the root's name. Two static variables may share a name, so the address is part of the key.
static void add_root(RootCollector *collector, Root key_root, const Reference *references,
                     size_t count) {
  char *key = g_strdup_printf("%s %" PRIx64 " %s", key_root.kind, key_root.address, key_root.name);
  Root *root = g_hash_table_lookup(collector->by_key, key);
  if (root) {
    g_free(key_root.name);
  } else {
    root = g_memdup2(&key_root, sizeof key_root);
    root->references = g_array_new(FALSE, FALSE, sizeof(Reference));
    g_ptr_array_add(collector->roots, root);
  }
  g_hash_table_insert(collector->by_key, key, root);
  for (size_t i = 0; i < count; i++) {
    Reference reference = references[i];
    reference.offset = root->address ? reference.offset - root->address : NO_OFFSET;
    g_array_append_val(root->references, reference);
  }
}

// How many of the references, from the first, lie in one variable or one run of nameless words.
static size_t count_adjacent_references(Symbolizer *symbolizer, CodeLocation first,
                                        const Reference *references, size_t count) {
  size_t taken = 1;
  for (; taken < count && references[taken].offset != NO_OFFSET; taken++) {
    if (!first.symbol && references[taken].offset - references[taken - 1].offset > TABLE_GAP_BYTES)
      break;
    CodeLocation next = symbolizer_resolve(symbolizer, references[taken].offset);
    if (next.symbol != first.symbol || next.file_name != first.file_name) break;
  }
  return taken;
}

static Root make_variable_root(CodeLocation location, uint64_t address) {
  g_autofree char *text = code_location_format(location, address);
  return (Root){
      .name = g_strconcat(location.file_name ? "" : "registered range at ", text, nullptr),
      .kind = location.module ? "global" : kinds[DUMP_ROOT_VARIABLES].name,
      .rank = RANK_VARIABLES,
      .address = location.symbol ? location.file_start + location.symbol->address : address};
}

// Returns how many of the references it took.
static size_t add_variables(RootCollector *collector, Symbolizer *symbolizer,
                            const Reference *references, size_t count) {
  CodeLocation location = symbolizer_resolve(symbolizer, references->offset);
  count = count_adjacent_references(symbolizer, location, references, count);
  size_t step = location.symbol || !location.module || count >= TABLE_REFERENCES ? count : 1;
  for (size_t i = 0; i < count; i += step)
    add_root(collector, make_variable_root(location, references[i].offset), references + i, step);
  return count;
}

static Root make_source_root(const RootSource *source) {
  Root root = {.kind = kinds[source->kind].name, .rank = kinds[source->kind].rank};
  if (source->thread)
    root.name = g_strdup_printf("%s of thread %" PRIu64 " (%s)", source->name, source->thread,
                                source->thread_name);
  else
    root.name =
        g_strconcat(source->name, source->kind == DUMP_ROOT_PERMANENT ? " objects" : "", nullptr);
  return root;
}

// Of what a program pushes, only static data is sure to be no stack.
static bool is_variable(Symbolizer *symbolizer, const RootSource *source,
                        const Reference *reference) {
  return reference->offset != NO_OFFSET &&
         (source->kind == DUMP_ROOT_VARIABLES ||
          symbolizer_resolve(symbolizer, reference->offset).module);
}

static int compare_ranks(const void *left, const void *right) {
  return (int)(*(Root *const *)left)->rank - (int)(*(Root *const *)right)->rank;
}

GPtrArray *roots_collect(const Dump *dump, Symbolizer *symbolizer) {
  g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
  RootCollector collector = {g_ptr_array_new_with_free_func(root_free), by_key};
  for (guint i = 0; i < dump->root_sources->len; i++) {
    const RootSource *source = &g_array_index(dump->root_sources, RootSource, i);
    for (size_t done = 0, count; done < source->reference_count; done += count) {
      const Reference *next =
          &g_array_index(dump->root_references, Reference, source->first_reference + done);
      size_t left = source->reference_count - done;
      if (is_variable(symbolizer, source, next)) {
        count = add_variables(&collector, symbolizer, next, left);
        continue;
      }
      for (count = 1; count < left && !is_variable(symbolizer, source, &next[count]);) count++;
      add_root(&collector, make_source_root(source), next, count);
    }
  }
  g_ptr_array_sort(collector.roots, compare_ranks);
  return collector.roots;
}
