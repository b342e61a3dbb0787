#include "cli/heap_dump/devtools_export.h"

#include "cli/output/json.h"
#include "cli/support/error.h"
#include "cli/support/output_file.h"

#include <inttypes.h>

enum { NODE_FIELDS = 7, NODE_OBJECT = 3, NODE_SYNTHETIC = 9 };
enum { EDGE_ELEMENT = 1, EDGE_PROPERTY = 2, EDGE_WEAK = 6 };

// The strings are these, then one for each group and each root.
static const char *const fixed_strings[] = {"", "(traced)", "(credited to an earlier root)"};
enum { STRING_EMPTY, STRING_TRACED, STRING_DISCOUNTED, STRING_FIRST_GROUP };

static const char meta[] =
    "{\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],\n"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\",\"symbol\","
    "\"bigint\",\"object "
    "shape\"],\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],\n"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],\n"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"],\n"
    "\"trace_function_info_fields\":[\"function_id\",\"name\",\"script_name\",\"script_id\","
    "\"line\",\"column\"],\n"
    "\"trace_node_fields\":[\"id\",\"function_info_index\",\"count\",\"size\",\"children\"],\n"
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],\n"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]}";

typedef struct {
  const Graph *graph;
  FILE *stream;
  bool is_first_line;
  uint32_t last_node;   // Written last; the top node if there is no other.
  bool has_address_ids; // The heap is small enough for ids to come from addresses.
  GHashTable *root_ids; // The set of those taken.
} Writer;

// Objects have odd ids and roots even ones.
constexpr uint32_t TOP_ID = 2;
constexpr uint64_t MAX_ADDRESS_ID_SPAN_BYTES = (UINT64_C(1) << 31) * DUMP_ALIGNMENT;

// VS Code's parser fails unless the last node has a retainer and dominates nothing.
static uint32_t choose_last_node(const Graph *graph) {
  for (uint32_t node = graph->top; node-- > 0;)
    if (graph->ranks[node] != RANK_UNREACHABLE &&
        graph->retained_bytes[node] == node_get_size(graph, node))
      return node;
  return graph->top;
}

// DevTools takes the first node for the top. The others keep the graph's order, but for the last.
static uint32_t get_node_index(const Writer *writer, uint32_t node) {
  if (node == writer->graph->top) return 0;
  return node == writer->last_node ? writer->graph->top : node + (node < writer->last_node);
}

static bool can_use_address_ids(const Dump *dump) {
  return dump->object_count == 0 ||
         object_get_address(dump, dump->object_count - 1) - object_get_address(dump, 0) <
             MAX_ADDRESS_ID_SPAN_BYTES;
}

// An id comes from an object's address or a root's name, so that it is the same in a later dump.
static uint32_t assign_node_id(Writer *writer, uint32_t node) {
  const Graph *graph = writer->graph;
  if (node == graph->top) return TOP_ID;
  if (node_is_object(graph, node))
    return 2 * (writer->has_address_ids
                    ? (uint32_t)(object_get_address(graph->dump, node) / DUMP_ALIGNMENT)
                    : node) +
           1;
  uint32_t id = 2 * g_str_hash(node_get_root(graph, node)->name);
  while (id <= TOP_ID || !g_hash_table_add(writer->root_ids, GUINT_TO_POINTER(id))) id += 2;
  return id;
}

// There are tens of millions of these, and printf would take most of the time.
static void write_line(Writer *writer, const uint32_t *numbers, size_t count) {
  char line[NODE_FIELDS * 11 + 1], *start = line + sizeof line;
  *--start = '\n';
  while (count--) {
    uint32_t rest = numbers[count];
    do *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    *--start = ',';
  }
  start += writer->is_first_line;
  writer->is_first_line = false;
  fwrite_unlocked(start, 1, (size_t)(line + sizeof line - start), writer->stream);
}

static void write_node(Writer *writer, uint32_t node) {
  const Graph *graph = writer->graph;
  const Dump *dump = graph->dump;
  bool is_object = node_is_object(graph, node);
  uint32_t name = node == graph->top ? STRING_EMPTY
                  : is_object ? STRING_FIRST_GROUP + object_get_group_index(dump, node)
                              : STRING_FIRST_GROUP + dump->groups->len + node - dump->object_count;
  Edges edges = node_get_edges(graph, node);
  write_line(writer,
             (uint32_t[NODE_FIELDS]){is_object ? NODE_OBJECT : NODE_SYNTHETIC, name,
                                     assign_node_id(writer, node),
                                     (uint32_t)MIN(node_get_size(graph, node), UINT32_MAX),
                                     (uint32_t)(edges.end - edges.first)},
             NODE_FIELDS);
}

// An edge's index is the number of the word that holds it.
static void write_edge(Writer *writer, uint32_t from, Reference reference) {
  uint32_t fields[] = {EDGE_ELEMENT, (uint32_t)(reference.offset / sizeof(uint64_t)),
                       get_node_index(writer, reference.target) * NODE_FIELDS};
  bool counts = edge_is_strong(writer->graph, from, reference.target);
  if (!counts || reference.offset == NO_OFFSET) {
    fields[0] = counts ? EDGE_PROPERTY : EDGE_WEAK;
    fields[1] = counts ? STRING_TRACED : STRING_DISCOUNTED;
  }
  write_line(writer, fields, G_N_ELEMENTS(fields));
}

static void write_root_edges(Writer *writer, uint32_t root) {
  const GArray *references = node_get_root(writer->graph, root)->references;
  for (guint i = 0; i < references->len; i++)
    write_edge(writer, root, g_array_index(references, Reference, i));
}

static void write_edges(Writer *writer) {
  const Graph *graph = writer->graph;
  const Dump *dump = graph->dump;
  for (uint32_t root = dump->object_count; root < graph->top; root++)
    write_edge(writer, graph->top,
               (Reference){(root - dump->object_count + 1) * sizeof(uint64_t), root});
  RecordReader reader = dump->object_count ? record_find(dump, 0) : (RecordReader){};
  for (uint32_t object = 0; object < dump->object_count; object++) {
    if (object) record_begin(&reader, object);
    for (Reference reference; record_next(&reader, &reference);)
      if (object != writer->last_node) write_edge(writer, object, reference);
  }
  for (uint32_t root = dump->object_count; root < graph->top; root++)
    if (root != writer->last_node) write_root_edges(writer, root);
  if (node_is_object(graph, writer->last_node)) {
    reader = record_find(dump, writer->last_node);
    for (Reference reference; record_next(&reader, &reference);)
      write_edge(writer, writer->last_node, reference);
  } else if (writer->last_node != graph->top) {
    write_root_edges(writer, writer->last_node);
  }
}

static void write_strings(const Graph *graph, FILE *stream) {
  g_autoptr(json_t) strings = json_array();
  for (size_t i = 0; i < G_N_ELEMENTS(fixed_strings); i++)
    json_array_append_new(strings, json_string(fixed_strings[i]));
  for (guint i = 0; i < graph->dump->groups->len; i++)
    json_array_append_new(strings, json_text(g_array_index(graph->dump->groups, Group, i).name));
  for (uint32_t root = graph->dump->object_count; root < graph->top; root++)
    json_array_append_new(strings, json_text(node_get_root(graph, root)->name));
  json_dumpf(strings, stream, JSON_ENSURE_ASCII | JSON_COMPACT);
}

void devtools_write_snapshot(const Graph *graph, FILE *stream) {
  uint64_t edge_count = (uint64_t)graph->dump->edge_starts[graph->dump->object_count] +
                        graph->root_edge_starts[graph->roots->len + 1];
  fprintf(stream,
          "{\"snapshot\":{\"meta\":%s,\n\"node_count\":%u,\"edge_count\":%" PRIu64
          ",\"trace_function_count\":0},\n\"nodes\":[",
          meta, graph->top + 1, edge_count);
  g_autoptr(GHashTable) root_ids = g_hash_table_new(nullptr, nullptr);
  Writer writer = {graph,   stream, true, choose_last_node(graph), can_use_address_ids(graph->dump),
                   root_ids};
  write_node(&writer, graph->top);
  for (uint32_t node = 0; node < graph->top; node++)
    if (node != writer.last_node) write_node(&writer, node);
  if (writer.last_node != graph->top) write_node(&writer, writer.last_node);
  fputs("],\n\"edges\":[", stream);
  writer.is_first_line = true;
  write_edges(&writer);
  fputs("],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n\"samples\":[],\n\"locations\":[],\n"
        "\"strings\":",
        stream);
  write_strings(graph, stream);
  fputs("}\n", stream);
}

bool devtools_export_snapshot(const Graph *graph, const char *path, GError **error) {
  if (graph->top >= UINT32_MAX / NODE_FIELDS)
    return fail(error, "a .heapsnapshot holds at most %u objects", UINT32_MAX / NODE_FIELDS);
  g_autoptr(OutputFile) file = output_file_create(path, error);
  if (!file) return false;
  devtools_write_snapshot(graph, file->stream);
  return output_file_commit(file, error);
}
