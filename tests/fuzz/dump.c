// A heap dump, through all that `tine heap` does with one. The input is a dump without its
// trailer. It gets the right checksum, which a fuzzer would never find.
#include "cli/heap_dump/devtools_export.h"
#include "cli/heap_dump/retaining_path.h"
#include "cli/heap_dump/summary.h"
#include "cli/views/heap.h"
#include "fuzz.h"

static void analyse(const Dump *dump) {
  g_autoptr(Graph) graph = graph_build(dump, nullptr);
  g_autoptr(AllocationProfile) profile = allocation_profile_build(graph);
  g_autoptr(HeapSummary) summary = heap_summary_build(graph, profile, 10);
  heap_summary_print(summary, OUTPUT_TEXT);
  heap_summary_print(summary, OUTPUT_JSON);
  g_auto(HeapDifference) difference = heap_difference_compute(summary, summary);
  heap_difference_print(&difference, OUTPUT_TEXT);
  devtools_write_snapshot(graph, stdout);
  uint32_t object;
  if (!dump->object_count ||
      !retaining_path_find_target(graph, object_get_group(dump, dump->object_count - 1)->name,
                                  &object, nullptr))
    return;
  g_autoptr(RetainingPath) path = retaining_path_build(graph, profile, object);
  retaining_path_print(path, OUTPUT_TEXT);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes) {
  discard_output();
  dump_check_frame(bytes, size_bytes, nullptr);
  struct dump_trailer trailer;
  size_t padded_bytes = (size_bytes + 7) / 8 * 8;
  g_autofree char *framed = g_malloc0(padded_bytes + sizeof trailer);
  memcpy(framed, bytes, size_bytes);
  trailer.checksum = checksum_add(CHECKSUM_SEED, framed, padded_bytes);
  memcpy(trailer.magic, DUMP_END_MAGIC, sizeof trailer.magic);
  memcpy(framed + padded_bytes, &trailer, sizeof trailer);
  g_autoptr(GError) error = nullptr;
  g_autoptr(Dump) dump = dump_parse(framed, padded_bytes + sizeof trailer, &error);
  require_result_or_error(dump, error);
  if (dump) analyse(dump);
  return 0;
}
