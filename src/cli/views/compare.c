#include "cli/views/compare.h"

#include "cli/output/table.h"
#include "cli/support/duration.h"
#include "cli/support/size.h"

#include <math.h>
#include <stdio.h>

#define SIZE(bytes) size_format(size_round(bytes)).text
#define TIME(seconds) duration_format(seconds).text

static const struct {
  const char *key, *title;
} measure_names[MEASURE_COUNT] = {
    [MEASURE_LEVEL] = {"level_bytes", "Level"},
    [MEASURE_GROWTH] = {"growth_bytes_per_hour", "Growth an hour"},
    [MEASURE_PEAK] = {"peak_bytes", "Peak"},
    [MEASURE_SHARING] = {"shared_bytes", "Shared by a worker"},
    [MEASURE_FREE] = {"malloc_free_bytes", "Free in a process's malloc"},
};

typedef struct {
  const char *title, *outcome;
  double before, after, change, low, high;
} MeasureRow;

static const Column measure_columns[] = {
    COLUMN(MeasureRow, title, "title", "MEASURE", CELL_TEXT),
    COLUMN(MeasureRow, before, "before", "BEFORE", CELL_BYTES),
    COLUMN(MeasureRow, after, "after", "AFTER", CELL_BYTES),
    COLUMN(MeasureRow, change, "change", "CHANGE", CELL_BYTES),
    COLUMN(MeasureRow, low, "change_low", "95% LOW", CELL_BYTES),
    COLUMN(MeasureRow, high, "change_high", "95% HIGH", CELL_BYTES),
    COLUMN(MeasureRow, outcome, "outcome", "OUTCOME", CELL_WORD),
    {},
};

static MeasureRow make_row(const Comparison *comparison, MeasureKind kind) {
  const Measure *measure = &comparison->measures[kind];
  return (MeasureRow){measure_names[kind].title,           outcome_get_name(measure->outcome),
                      round(measure->values[SIDE_BEFORE]), round(measure->values[SIDE_AFTER]),
                      round(measure->change.value),        round(measure->change.low),
                      round(measure->change.high)};
}

char *comparison_format_summary(const Comparison *comparison) {
  if (comparison->outcome == OUTCOME_UNKNOWN)
    return g_strdup("The files have too few samples at the same ages. Record for longer.");
  const Measure *level = &comparison->measures[MEASURE_LEVEL];
  GString *summary = g_string_new(nullptr);
  if (level->outcome == OUTCOME_UNCHANGED)
    g_string_printf(summary, "The level is about the same: %s before, and %s after.",
                    SIZE(level->values[SIDE_BEFORE]), SIZE(level->values[SIDE_AFTER]));
  else
    g_string_printf(summary, "The level %s by %.0f%%, from %s to %s.",
                    level->change.value < 0 ? "fell" : "rose",
                    100 * fabs(level->change.value) / level->values[SIDE_BEFORE],
                    SIZE(level->values[SIDE_BEFORE]), SIZE(level->values[SIDE_AFTER]));
  for (MeasureKind kind = MEASURE_GROWTH; kind <= MEASURE_PEAK; kind++) {
    const Measure *measure = &comparison->measures[kind];
    if (measure->outcome != OUTCOME_BETTER && measure->outcome != OUTCOME_WORSE) continue;
    g_string_append_printf(
        summary, " %s %s from %s to %s%s.", kind == MEASURE_PEAK ? "The peak" : "Growth",
        measure->change.value < 0 ? "fell" : "rose", SIZE(measure->values[SIDE_BEFORE]),
        SIZE(measure->values[SIDE_AFTER]), kind == MEASURE_PEAK ? "" : " an hour");
  }
  return g_string_free(summary, false);
}

static GPtrArray *list_notes(const SourcePair *pair) {
  const Comparison *comparison = &pair->comparison;
  GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
  if (!comparison->is_equal_age)
    g_ptr_array_add(notes, g_strdup_printf("The ages differ: the files start at %s and at %s. An "
                                           "older process is usually larger, whatever was changed.",
                                           TIME(comparison->offsets_s[SIDE_BEFORE]),
                                           TIME(comparison->offsets_s[SIDE_AFTER])));
  g_ptr_array_add(notes,
                  g_strdup_printf("Compared from %s to %s after the start of %s, and peaks "
                                  "from %s.",
                                  TIME(comparison->middle_age_s), TIME(comparison->end_age_s),
                                  comparison->is_equal_age ? "the process" : "each file",
                                  TIME(comparison->start_age_s)));
  size_t before = pair->files[SIDE_BEFORE].analysis.findings.facts.worker_count;
  size_t after = pair->files[SIDE_AFTER].analysis.findings.facts.worker_count;
  if (before != after && before > 0 && after > 0)
    g_ptr_array_add(notes,
                    g_strdup_printf("The number of workers went from %zu to %zu.", before, after));
  g_ptr_array_add(notes,
                  g_strdup("The intervals cover variation within each file. They assume that "
                           "both had the same traffic."));
  return notes;
}

static const char *get_verdict(const ComparedFile *file) {
  return verdict_get_name(file->series->verdict);
}

void comparison_print(const SourcePair *pair) {
  const Comparison *comparison = &pair->comparison;
  Style style = comparison->outcome == OUTCOME_BETTER  ? STYLE_GREEN
                : comparison->outcome == OUTCOME_WORSE ? STYLE_RED
                                                       : STYLE_YELLOW;
  printf("%s%s%s\n", output_get_style(style), outcome_get_name(comparison->outcome),
         output_get_style(STYLE_PLAIN));
  g_autofree char *summary = comparison_format_summary(comparison);
  output_paragraph("%s", summary);
  g_autoptr(GArray) rows = records_new(sizeof(MeasureRow), nullptr);
  for (MeasureKind kind = 0; kind < MEASURE_COUNT; kind++) {
    MeasureRow row = make_row(comparison, kind);
    if (!isnan(row.before) || !isnan(row.after)) g_array_append_val(rows, row);
  }
  putchar('\n');
  table_print(measure_columns, rows, nullptr);
  putchar('\n');
  for (Side side = 0; side < SIDE_COUNT; side++)
    output_paragraph("%s: '%s' in %s (%s).", side == SIDE_BEFORE ? "Before" : "After",
                     pair->files[side].series->name, pair->files[side].path,
                     get_verdict(&pair->files[side]));
  g_autoptr(GPtrArray) notes = list_notes(pair);
  for (size_t i = 0; i < notes->len; i++) output_paragraph("%s", (char *)notes->pdata[i]);
}

static json_t *file_to_json(const ComparedFile *file) {
  g_autofree char *name = g_path_get_basename(file->path);
  return json_pack("{s:o, s:o, s:s}", "file", json_text(name), "series",
                   json_text(file->series->name), "verdict", get_verdict(file));
}

json_t *comparison_to_json(const SourcePair *pair) {
  const Comparison *comparison = &pair->comparison;
  json_t *measures = json_object(), *sentences = json_array();
  for (MeasureKind kind = 0; kind < MEASURE_COUNT; kind++) {
    MeasureRow row = make_row(comparison, kind);
    json_object_set_new(measures, measure_names[kind].key, record_to_json(measure_columns, &row));
  }
  g_autoptr(GPtrArray) notes = list_notes(pair);
  for (size_t i = 0; i < notes->len; i++)
    json_array_append_new(sentences, json_text(notes->pdata[i]));
  g_autofree char *summary = comparison_format_summary(comparison);
  return json_pack("{s:s, s:s, s:o, s:o, s:b, s:f, s:f, s:o, s:o}", "outcome",
                   outcome_get_name(comparison->outcome), "summary", summary, "before",
                   file_to_json(&pair->files[SIDE_BEFORE]), "after",
                   file_to_json(&pair->files[SIDE_AFTER]), "equal_age", comparison->is_equal_age,
                   "from_age_s", comparison->middle_age_s, "to_age_s", comparison->end_age_s,
                   "measures", measures, "notes", sentences);
}
