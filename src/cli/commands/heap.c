// tine heap: what holds the memory in a dump.
#include "cli/views/heap.h"

#include "cli/commands/commands.h"
#include "cli/heap_dump/devtools_export.h"
#include "cli/output/output.h"
#include "cli/support/error.h"
#include "cli/support/files.h"

#include <stdlib.h>

constexpr int TOP_UNSET = G_MININT;
constexpr size_t DEFAULT_TEXT_ROWS = 10;
constexpr size_t DEFAULT_JSON_OBJECTS = 100;

typedef struct {
  char *path_to, *export_path, *symbol_root;
  int top;
  OutputFormat format;
} Request;

static size_t get_max_rows(const Request *request) {
  if (request->top > 0) return (size_t)request->top;
  return request->format == OUTPUT_TEXT ? DEFAULT_TEXT_ROWS : SIZE_MAX;
}

// Also writes the export, if there is one.
static Graph *build_graph(const Dump *dump, const Request *request, GError **error) {
  g_autoptr(Graph) graph = graph_build(dump, request->symbol_root ?: "");
  if (request->export_path && !devtools_export_snapshot(graph, request->export_path, error))
    return nullptr;
  return g_steal_pointer(&graph);
}

static AllocationProfile *build_profile(const Graph *graph) {
  AllocationProfile *profile = allocation_profile_build(graph);
  const GPtrArray *paths = symbolizer_get_missing_files(graph->symbolizer);
  if (paths->len)
    print_diagnostic("warning: %s%s is missing or has changed since the dump, so its addresses "
                     "have no names; --sysroot says where the original is",
                     (const char *)paths->pdata[0], paths->len > 1 ? ", among others," : "");
  return profile;
}

static HeapSummary *read_summary(const char *file, const Request *request, GError **error) {
  g_autoptr(Dump) dump = dump_open(file, error);
  g_autoptr(Graph) graph = dump ? build_graph(dump, request, error) : nullptr;
  if (!graph) return nullptr;
  g_autoptr(AllocationProfile) profile = build_profile(graph);
  return heap_summary_build(graph, profile,
                            request->top > 0 ? (size_t)request->top : DEFAULT_JSON_OBJECTS);
}

static bool print_path(const char *file, const Request *request, GError **error) {
  g_autoptr(Dump) dump = dump_open(file, error);
  g_autoptr(Graph) graph = dump ? build_graph(dump, request, error) : nullptr;
  if (!graph) return false;
  g_autoptr(AllocationProfile) profile = build_profile(graph);
  uint32_t object;
  if (!retaining_path_find_target(graph, request->path_to, &object, error)) return false;
  g_autoptr(RetainingPath) path = retaining_path_build(graph, profile, object);
  retaining_path_print(path, request->format);
  return true;
}

static bool print_summary(const char *file, const Request *request, GError **error) {
  g_autoptr(HeapSummary) summary = read_summary(file, request, error);
  if (!summary) return false;
  if (request->export_path && request->format == OUTPUT_TEXT) {
    output_paragraph("Wrote %s. Load it in the Memory panel of Chrome DevTools.",
                     request->export_path);
    return true;
  }
  // A leak that several roots share is retained by none of them, and must not drop off the table.
  if (request->format == OUTPUT_TEXT)
    RECORDS_SORT_DESCENDING(summary->roots, RootSummary, nearest_bytes);
  heap_summary_truncate(summary, get_max_rows(request));
  heap_summary_print(summary, request->format);
  return true;
}

static bool print_difference(GStrv files, const Request *request, GError **error) {
  g_autoptr(HeapSummary) earlier = read_summary(files[0], request, error);
  g_autoptr(HeapSummary) later = earlier ? read_summary(files[1], request, error) : nullptr;
  if (!later) return false;
  g_auto(HeapDifference) difference = heap_difference_compute(earlier, later);
  heap_difference_truncate(&difference, get_max_rows(request));
  heap_difference_print(&difference, request->format);
  return true;
}

static bool execute_request(GStrv files, const Request *request, GError **error) {
  if (request->top != TOP_UNSET && request->top < 1)
    return fail_usage(error, "--top must be at least 1");
  if (request->symbol_root && !g_file_test(request->symbol_root, G_FILE_TEST_IS_DIR))
    return fail(error, "--sysroot %s is not an accessible directory", request->symbol_root);
  if (files[1] && (request->path_to || request->export_path))
    return fail_usage(error, "--path and --export take one dump");
  if (request->export_path && files_are_same(files[0], request->export_path))
    return fail_usage(error, "--export would replace the dump itself");
  if (files[1]) return print_difference(files, request, error);
  return (request->path_to ? print_path : print_summary)(files[0], request, error);
}

int heap_main(char **argv, GError **error) {
  Request request = {.top = TOP_UNSET};
  const GOptionEntry options[] = {
      {"path", 0, 0, G_OPTION_ARG_FILENAME, &request.path_to,
       "Show how a root reaches an object, or a typical one of a type", "ADDRESS|TYPE"},
      {"top", 0, 0, G_OPTION_ARG_INT, &request.top,
       "Rows in each table [10; in JSON all, or 100 objects]", "N"},
      {"export", 0, 0, G_OPTION_ARG_FILENAME, &request.export_path,
       "Write a .heapsnapshot for Chrome DevTools", "FILE"},
      {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &request.symbol_root,
       "Look for the program and its libraries under this directory first", "DIRECTORY"},
      G_OPTION_ENTRY_NULL,
  };
  const Usage usage = {
      .arguments = "DUMP [LATER-DUMP]",
      .summary = "Show what holds the memory in a heap dump: roots, objects, types, allocation\n"
                 "sites and fragmentation. With two dumps, show what grew.",
      .examples = "  tine heap app.dump\n"
                  "  tine heap app.dump --path untyped/48\n"
                  "  tine heap before.dump after.dump\n"
                  "  tine heap app.dump --export app.heapsnapshot",
      .options = options,
      .min_arguments = 1,
      .max_arguments = 2,
      .format = &request.format,
      .without_csv = true,
  };
  g_auto(GStrv) files = options_parse(&usage, argv, error);
  bool succeeded = files && execute_request(files, &request, error);
  g_free(request.path_to);
  g_free(request.export_path);
  g_free(request.symbol_root);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
