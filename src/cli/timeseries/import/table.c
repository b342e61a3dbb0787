// Any table of time and memory, with a column or a group of rows for each series.
//
// The rows are read twice, in bounded memory: a survey decides the columns, units and date order,
// and the second pass reads the points.
#include "cli/support/error.h"
#include "cli/support/size.h"
#include "cli/support/text.h"
#include "cli/timeseries/import/candidate.h"
#include "cli/timeseries/import/clock.h"
#include "cli/timeseries/import/formats.h"
#include "cli/timeseries/import/quantity.h"
#include "cli/timeseries/import/times.h"

#include <math.h>
#include <string.h>

enum { MAX_CANDIDATES = 200'000, MAX_LABEL_BYTES = 1000, MIN_GROUP_ROWS = 8 };

// The rows that have the same label.
typedef struct {
  char *label;
  size_t row_count;
  LocalClock clock;
  Candidate candidates[]; // One for each value column.
} Group;

typedef struct {
  RowReader *reader;
  Layout layout;
  TimeParser times;
  NumberFormat format;
  GPtrArray *groups;    // In order of appearance.
  GHashTable *by_label; // The keys are case-folded.
  GString *label;
} Table;

static void group_free(void *group) {
  g_free(((Group *)group)->label);
  g_free(group);
}

static void table_clear(Table *table) {
  g_string_free(table->label, true);
  g_hash_table_unref(table->by_label);
  g_ptr_array_unref(table->groups);
  time_parser_clear(&table->times);
  layout_clear(&table->layout);
  row_reader_free(table->reader);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

static char *fold_label(const char *label) {
  if (g_str_is_ascii(label)) return g_ascii_strdown(label, -1); // The common case, and far faster.
  g_autofree char *valid = text_make_valid(label);
  g_autofree char *normal = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL);
  return g_utf8_casefold(normal, -1);
}

static Group *get_or_add_group(Table *table, const Row *row) {
  const Layout *layout = &table->layout;
  if (layout->label_columns->len == 0 && table->groups->len > 0) return table->groups->pdata[0];
  GString *label = g_string_truncate(table->label, 0);
  for (size_t i = 0; i < layout->label_columns->len; i++) {
    int column = g_array_index(layout->label_columns, int, i);
    const char *cell = row_get_cell(row, column), *heading = layout->headings->pdata[column];
    if (i > 0) g_string_append_c(label, ' ');
    // "worker 0" says more than "0".
    if (text_is_digits(cell) && g_ascii_strcasecmp(heading, "pid") != 0 && !strchr(heading, ' '))
      g_string_append_c(g_string_append(label, heading), ' ');
    g_string_append(label, cell);
  }
  g_string_truncate(label, MAX_LABEL_BYTES);
  g_autofree char *key = fold_label(label->str);
  Group *group = g_hash_table_lookup(table->by_label, key);
  if (group) return group;
  group = g_malloc0(sizeof(Group) + layout->value_columns->len * sizeof(Candidate));
  group->label = g_strdup(label->str);
  g_ptr_array_add(table->groups, group);
  g_hash_table_insert(table->by_label, g_steal_pointer(&key), group);
  return group;
}

static int get_value_column(const Layout *layout, size_t index) {
  return g_array_index(layout->value_columns, int, index);
}

// The value columns that the row is long enough to have.
static size_t count_values(const Layout *layout, const Row *row) {
  size_t count = 0;
  while (count < layout->value_columns->len &&
         (size_t)get_value_column(layout, count) < row->cell_count)
    count++;
  return count;
}

static bool survey_rows(Table *table, GError **error) {
  const Layout *layout = &table->layout;
  row_reader_seek(table->reader, layout->first_row);
  for (const Row *row; (row = row_reader_next(table->reader));) {
    if (!time_parser_survey(&table->times, row)) continue;
    Group *group = get_or_add_group(table, row);
    if (table->groups->len > IMPORT_MAX_SHORT_SERIES ||
        (size_t)table->groups->len * layout->value_columns->len > MAX_CANDIDATES)
      return import_fail_series_count(error);
    group->row_count++;
    for (size_t i = 0, count = count_values(layout, row); i < count; i++)
      candidate_survey_cell(&group->candidates[i], row->cells[get_value_column(layout, i)]);
  }
  return true;
}

static char *format_name(const Layout *layout, const Group *group, size_t index) {
  const char *heading = layout->headings->pdata[get_value_column(layout, index)];
  if (*group->label && g_ascii_strcasecmp(heading, "value") == 0) return g_strdup(group->label);
  return g_strstrip(g_strconcat(group->label, " ", heading, nullptr));
}

static GPtrArray *list_candidates(Table *table) {
  const Layout *layout = &table->layout;
  GPtrArray *candidates = g_ptr_array_new();
  for (size_t i = 0; i < layout->value_columns->len; i++) {
    Heading heading = heading_read(layout->headings->pdata[get_value_column(layout, i)]);
    for (size_t group_index = 0; group_index < table->groups->len; group_index++) {
      Group *group = table->groups->pdata[group_index];
      Candidate *candidate = &group->candidates[i];
      // A listing of a whole host has many processes that were seen only briefly.
      if (candidate->count == 0 ||
          (table->groups->len > IMPORT_MAX_SERIES && group->row_count < MIN_GROUP_ROWS))
        continue;
      candidate->heading = heading;
      // Under a lone heading like "Value", the label says what is measured.
      if (!heading.memory && !heading.other && layout->value_columns->len == 1) {
        g_autofree char *name = format_name(layout, group, i);
        candidate->heading = heading_read(name);
      }
      table->format.marks |= candidate->marks;
      g_ptr_array_add(candidates, candidate);
    }
  }
  return candidates;
}

static bool add_series(Table *table, SeriesSet *series_set, GError **error) {
  for (size_t group_index = 0; group_index < table->groups->len; group_index++) {
    Group *group = table->groups->pdata[group_index];
    for (size_t i = 0; i < table->layout.value_columns->len; i++) {
      Candidate *candidate = &group->candidates[i];
      if (!candidate->is_chosen) continue;
      g_autofree char *name = format_name(&table->layout, group, i);
      TimeSeries *series = candidate->series = series_set_get_or_add(series_set, name);
      series->secondary = candidate->is_secondary;
      series->is_percent = candidate->is_percent;
      series->is_available = candidate->heading.available;
      series->limit_bytes = candidate->limit_bytes;
    }
  }
  if (series_set->items->len > 0) return true;
  if (table->groups->len > IMPORT_MAX_SERIES) return import_fail_series_count(error);
  return fail(error, "no column looks like memory; choose one with --column");
}

static bool read_points(Table *table, SeriesSet *series_set, GError **error) {
  const Layout *layout = &table->layout;
  double direction = table->times.step_balance < 0 ? -1 : 1;
  LocalClock latest = {};
  row_reader_seek(table->reader, layout->first_row);
  for (const Row *row; (row = row_reader_next(table->reader));) {
    double time_s = time_parser_read(&table->times, row);
    if (isnan(time_s)) continue;
    Group *group = get_or_add_group(table, row);
    if (table->times.is_local) {
      // A series that starts after a change of the clock has the same correction as the others.
      if (!group->clock.has_previous && direction * (time_s - latest.previous_s) >= 0)
        group->clock.shift_s = latest.shift_s;
      time_s = local_clock_correct(&group->clock, time_s, direction, series_set);
      latest = group->clock;
    }
    for (size_t i = 0, count = count_values(layout, row); i < count; i++) {
      const Candidate *candidate = &group->candidates[i];
      double bytes;
      if (!candidate->series) continue;
      if (!candidate_read_cell(candidate, &table->format, row, get_value_column(layout, i), &bytes,
                               error))
        return false;
      series_set_add_sample(series_set, candidate->series, time_s, bytes);
    }
  }
  return true;
}

bool import_table(TextStream *stream, const ImportOptions *options, SeriesSet *series_set,
                  GError **error) {
  g_auto(Table)
      table = {.reader = row_reader_new(stream, options->interval_s),
               .groups = g_ptr_array_new_with_free_func(group_free),
               .by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
               .label = g_string_new(nullptr)};
  if (!layout_find(&table.layout, table.reader, options, error)) return false;
  time_parser_init(&table.times, &table.layout);
  if (!survey_rows(&table, error)) return false;

  NumberFormat *format = &table.format;
  *format = (NumberFormat){&table.layout, table.times.marks, false};
  if (!table.layout.separator) format->marks |= MARK_POINT;
  g_autoptr(GPtrArray) candidates = list_candidates(&table);
  format->comma = options->decimal ? g_ascii_strcasecmp(options->decimal, "comma") == 0
                                   : (format->marks & (MARK_POINT | MARK_COMMA)) == MARK_COMMA;
  if (!time_parser_decide(&table.times, format->comma, error)) return false;
  series_set->wall_clock = table.times.is_wall_clock;
  if (table.layout.is_unit_inferred)
    series_set_add_note(series_set,
                        "From the total, each number is taken to count %s; --unit overrides that.",
                        size_format((int64_t)table.layout.default_unit_bytes).text);
  candidates_choose(candidates, &table.layout);
  return add_series(&table, series_set, error) && read_points(&table, series_set, error);
}
