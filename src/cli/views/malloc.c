#include "cli/views/malloc.h"

#include "cli/output/table.h"
#include "cli/support/size.h"

#include <inttypes.h>
#include <stdio.h>

static char *format_arena_name(const void *record) {
  const ArenaUsage *arena = record;
  if (!arena->address.is_known) return g_strdup("total");
  return arena->index == 0 ? g_strdup("main") : nullptr;
}

static const Column arena_columns[] = {
    COLUMN(ArenaUsage, index, "arena", "ARENA", CELL_WORD, .has_total = true,
           .format = format_arena_name),
    COLUMN(ArenaUsage, address, "address"),
    COLUMN(ArenaUsage, thread_count, "threads", "THREADS", CELL_NUMBER),
    COLUMN(ArenaUsage, system_bytes, "size_bytes", "SIZE", CELL_BYTES, .has_total = true),
    COLUMN(ArenaUsage, in_use_bytes, "in_use_bytes", "IN USE", CELL_BYTES, .has_total = true),
    COLUMN(ArenaUsage, free_bytes, "free_bytes", "FREE", CELL_BYTES, .has_total = true),
    COLUMN(ArenaUsage, free_resident_bytes, "free_resident_bytes", "FREE RESIDENT", CELL_BYTES,
           .has_total = true),
    COLUMN(ArenaUsage, trimmable_bytes, "trimmable_bytes", "TRIMMABLE", CELL_BYTES,
           .has_total = true),
    COLUMN(ArenaUsage, is_approximate, "approximate"),
    {},
};

static json_t *report_to_json(const MallocReport *report) {
  static const Column columns[] = {
      COLUMN(MallocReport, pid, "pid"),
      COLUMN(MallocReport, name, "name"),
      COLUMN(MallocReport, allocator, "allocator"),
      COLUMN(MallocReport, in_use_bytes, "in_use_bytes"),
      COLUMN(MallocReport, mmapped_bytes, "mmapped_bytes"),
      COLUMN(MallocReport, free_bytes, "free_bytes"),
      COLUMN(MallocReport, free_resident_bytes, "free_resident_bytes"),
      COLUMN(MallocReport, trimmable_bytes, "trimmable_bytes"),
      COLUMN(MallocReport, arena_count, "arena_count"),
      COLUMN(MallocReport, arena_max, "arena_max"),
      COLUMN(MallocReport, is_approximate, "approximate"),
      COLUMN(MallocReport, is_fragmented, "fragmented"),
      {},
  };
  json_t *advice = json_array();
  for (guint i = 0; i < report->advice->len; i++)
    json_array_append_new(advice, json_text(report->advice->pdata[i]));
  return json_merge(record_to_json(columns, report),
                    json_pack("{s:o, s:o}", "advice", advice, "arenas",
                              records_to_json(arena_columns, report->arenas)));
}

#define ADD_SENTENCE(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

GPtrArray *malloc_report_describe(const MallocReport *report) {
  GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
  if (!report->in_use_bytes.is_known) {
    ADD_SENTENCE(sentences,
                 "Process %d (%s) allocates with %s, whose in-use and free bytes tine cannot "
                 "read. glibc's settings, such as MALLOC_ARENA_MAX, have no effect on it.",
                 report->pid, report->name, report->allocator);
    return sentences;
  }
  ADD_SENTENCE(
      sentences, "glibc's malloc has %s in use, of which %s is in large blocks outside the arenas.",
      size_format(report->in_use_bytes.value).text, size_format(report->mmapped_bytes.value).text);
  ADD_SENTENCE(sentences, "Of %s free, %s is resident, and malloc_trim could return %s.",
               size_format(report->free_bytes.value).text,
               size_format(report->free_resident_bytes.value).text,
               size_format(report->trimmable_bytes.value).text);
  if (report->arena_max.is_known)
    ADD_SENTENCE(sentences, "The number of arenas is limited to %" PRIu64 ".",
                 report->arena_max.value);
  if (report->is_approximate.value)
    ADD_SENTENCE(sentences,
                 "These statistics are approximate: part of the heap changed while it was read, "
                 "or could not be read.");
  ADD_SENTENCE(sentences, report->is_fragmented.value
                              ? "The heap is fragmented."
                              : "The heap is not fragmented, so tuning malloc would gain little.");
  for (guint i = 0; i < report->advice->len; i++)
    ADD_SENTENCE(sentences, "Remedy: %s", (const char *)report->advice->pdata[i]);
  return sentences;
}

static void print_arenas(const MallocReport *report) {
  uint64_t arena_use_bytes = report->in_use_bytes.value - report->mmapped_bytes.value;
  table_print(arena_columns, report->arenas,
              &(ArenaUsage){.system_bytes = arena_use_bytes + report->free_bytes.value,
                            .in_use_bytes = arena_use_bytes,
                            .free_bytes = report->free_bytes.value,
                            .free_resident_bytes = report->free_resident_bytes.value,
                            .trimmable_bytes = report->trimmable_bytes.value});
  putchar('\n');
}

static void print_text(const MallocReport *report) {
  if (report->arenas->len > 0) print_arenas(report);
  g_autoptr(GPtrArray) sentences = malloc_report_describe(report);
  for (guint i = 0; i < sentences->len; i++)
    output_paragraph("%s", (const char *)sentences->pdata[i]);
}

void malloc_report_print(const MallocReport *report, OutputFormat format) {
  if (format == OUTPUT_JSON)
    output_json(report_to_json(report));
  else if (format == OUTPUT_CSV)
    csv_print(arena_columns, report->arenas);
  else
    print_text(report);
}
