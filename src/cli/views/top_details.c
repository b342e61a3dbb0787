#include "cli/views/top_details.h"

#include "cli/output/table.h"
#include "cli/process/regions/address_space.h"
#include "cli/support/text.h"
#include "cli/views/malloc.h"
#include "cli/views/map.h"

static void add_paragraph(GPtrArray *lines, const char *text, size_t max_width) {
  g_ptr_array_extend_and_steal(lines, text_wrap(text, max_width));
}

static bool add_regions(GPtrArray *lines, const Process *process, size_t max_width,
                        GError **error) {
  g_autoptr(AddressSpace) space = address_space_read(process, DETAIL_SECTIONS, error);
  if (!space) return false;
  g_auto(MemoryMap) map = memory_map_build(space);
  map.total.kind = "total";
  g_ptr_array_extend_and_steal(
      lines, table_format_lines(map_kind_columns, map.kinds, &map.total, max_width));
  g_ptr_array_add(lines, g_strdup(""));
  return true;
}

GPtrArray *top_details_format(pid_t pid, size_t max_width) {
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(GError) error = nullptr;
  g_autoptr(Process) process = process_read(pid, &error);
  g_autoptr(MallocReport) report = process && add_regions(lines, process, max_width, &error)
                                       ? malloc_report_read(process, &error)
                                       : nullptr;
  if (!report) {
    add_paragraph(lines, error->message, max_width);
    return lines;
  }
  g_autoptr(GPtrArray) sentences = malloc_report_describe(report);
  for (guint i = 0; i < sentences->len; i++) add_paragraph(lines, sentences->pdata[i], max_width);
  return lines;
}
