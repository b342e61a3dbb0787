#include "cli/timeseries/import/layout.h"

#include "cli/support/error.h"
#include "cli/support/record.h"
#include "cli/support/text.h"
#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/heading.h"
#include "cli/timeseries/import/quantity.h"

#include <math.h>
#include <string.h>

enum { SAMPLED_CELLS = 40, MAX_COLUMNS = 4 * IMPORT_MAX_SERIES };

typedef enum {
  KIND_EMPTY,
  KIND_TEXT,
  KIND_NUMBER,
  KIND_DAY,
  KIND_CLOCK,
  KIND_TIMESTAMP,
  KINDS
} Kind;

static Kind classify_cell(const char *cell) {
  Timestamp timestamp;
  Quantity quantity;
  if (cell_is_missing(cell)) return KIND_EMPTY;
  const char *end = date_scan_any_order(cell, &timestamp);
  if (end && !*end)
    return !timestamp.has_time ? KIND_DAY : timestamp.has_date ? KIND_TIMESTAMP : KIND_CLOCK;
  return quantity_parse(cell, false, &quantity) ? KIND_NUMBER : KIND_TEXT;
}

static size_t count_cells(const Grid *grid, size_t row, Kind minimum) {
  size_t count = 0;
  for (size_t i = 0; i < grid_row(grid, row)->cell_count; i++)
    count += classify_cell(grid_cell(grid, row, i)) >= minimum;
  return count;
}

static bool are_rows_equal(const Grid *grid, size_t row, size_t other_row) {
  for (size_t i = 0; i < grid_row(grid, row)->cell_count; i++)
    if (!g_str_equal(grid_cell(grid, row, i), grid_cell(grid, other_row, i))) return false;
  return true;
}

// The first row with a time and a value, unless text follows it: details above a table can have
// both. That text may be the headings again, as from `pidstat -h`.
static size_t find_data_row(const Grid *grid) {
  size_t row = 0;
  for (; row < grid->rows->len; row++)
    if (count_cells(grid, row, KIND_NUMBER) >= 2 &&
        (row + 1 == grid->rows->len || count_cells(grid, row + 1, KIND_NUMBER) >= 1 ||
         (row > 0 && are_rows_equal(grid, row - 1, row + 1))))
      break;
  return row;
}

static bool is_units_row(const Grid *grid, size_t row) {
  bool units = false;
  for (size_t i = 0; i < grid_row(grid, row)->cell_count; i++) {
    g_autofree char *cell = g_strdup(grid_cell(grid, row, i));
    g_strstrip(g_strdelimit(cell, "()[]", ' '));
    Heading heading = heading_read(cell);
    if ((heading.time && unit_get_seconds(cell) == 0) || heading.available) return false;
    units |= unit_get_bytes(cell, false) > 0;
  }
  return units;
}

// Whether the row can hold headings: it has two cells or more, and more words than values.
static bool is_heading_row(const Grid *grid, size_t row) {
  size_t cells = count_cells(grid, row, KIND_TEXT), values = count_cells(grid, row, KIND_NUMBER);
  const char *first = grid_cell(grid, row, 0);
  // sysstat has the time of day above its first column.
  if (classify_cell(first) == KIND_CLOCK && values == 1 && cells > 3) return true;
  if (*first == '#' || (!*first && cells > values)) cells++;
  return cells >= 2 && values < cells && classify_cell(first) < KIND_NUMBER &&
         count_cells(grid, row, KIND_DAY) == 0 && !g_str_has_prefix(first, "--");
}

static void read_headings(Layout *layout, size_t data_row) {
  const Grid *grid = layout->grid;
  size_t first = data_row;
  while (first > 0 && !is_heading_row(grid, first - 1)) first--;
  // A first row of data with one bad cell looks like headings, but stands below the true ones.
  if (first > 1 && count_cells(grid, first - 1, KIND_NUMBER) > 0 &&
      count_cells(grid, first - 2, KIND_NUMBER) == 0 && is_heading_row(grid, first - 2) &&
      grid_row(grid, first - 2)->cell_count == grid_row(grid, first - 1)->cell_count)
    first--;
  layout->first_row = first > 0 ? first : data_row;
  bool units = first > 1 && is_units_row(grid, first - 1) && is_heading_row(grid, first - 2);
  size_t count = grid_row(grid, data_row)->cell_count;
  if (first > 0) count = MAX(count, grid_row(grid, first - 1)->cell_count);
  // `free | grep Mem` drops the headings.
  static const char *const free_headings[] = {"time", "name",   "total",      "used",
                                              "free", "shared", "buff/cache", "available"};
  bool is_free_row = first == 0 && count == G_N_ELEMENTS(free_headings) &&
                     g_str_equal(grid_cell(grid, data_row, 1), "Mem:");
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (size_t i = 0; i < count; i++) {
    const char *name = first > 0 ? grid_cell(grid, first - 1 - units, i) : "";
    if (is_free_row) name = free_headings[i];
    const char *unit = units ? grid_cell(grid, first - 1, i) : "";
    if (i == 0 && classify_cell(name) == KIND_CLOCK) name = "time";
    GString *heading = g_string_new(name + strspn(name, "# "));
    if (heading->len == 0) g_string_printf(heading, "column %zu", i + 1);
    if (*name && !g_hash_table_add(seen, (char *)name))
      g_string_append_printf(heading, ", column %zu", i + 1);
    if (*unit) g_string_append_printf(heading, strchr("([", *unit) ? " %s" : " (%s)", unit);
    g_ptr_array_add(layout->headings, g_string_free(heading, false));
  }
}

static Kind classify_column(const Layout *layout, size_t column) {
  size_t counts[KINDS] = {0}, seen = 0;
  for (size_t row = layout->first_row; row < layout->grid->rows->len && seen < SAMPLED_CELLS;
       row++) {
    Kind kind = classify_cell(grid_cell(layout->grid, row, column));
    counts[kind] += kind != KIND_EMPTY;
    seen += kind != KIND_EMPTY;
  }
  Kind most_common = KIND_EMPTY;
  for (Kind kind = KIND_TEXT; kind < KINDS; kind++)
    if (counts[kind] > 0 && counts[kind] >= counts[most_common]) most_common = kind;
  return most_common;
}

static bool find_column_by_name(const Layout *layout, const char *option, const char *name,
                                int *column, GError **error) {
  guint64 number;
  for (*column = 0; *column < (int)layout->headings->len; ++*column)
    if (g_ascii_strcasecmp(layout->headings->pdata[*column], name) == 0) return true;
  if (g_ascii_string_to_unsigned(name, 10, 1, layout->headings->len, &number, nullptr)) {
    *column = (int)number - 1;
    return true;
  }
  g_autoptr(GString) names = g_string_new(nullptr);
  for (size_t i = 0; i < MIN(layout->headings->len, 20); i++)
    g_string_append_printf(names, "%s'%s'", i ? ", " : "", (char *)layout->headings->pdata[i]);
  return fail(error, "%s: there is no column '%s', only %s", option, name, names->str);
}

static int score_time_column(Kind kind, const char *text, size_t column) {
  Heading heading = heading_read(text);
  if (kind == KIND_TIMESTAMP) return 8 + heading.time;
  if (kind == KIND_DAY) return 7;
  if (kind == KIND_NUMBER && heading.time && !heading.other && !heading.memory) return 6;
  if (kind == KIND_CLOCK) return heading.time && column == 0 ? 6 : 5;
  if (kind != KIND_NUMBER || heading.memory || heading.other) return 0;
  return heading.seconds > 0 ? 2 : column == 0;
}

static bool find_time(Layout *layout, const Kind *kinds, GError **error) {
  int best = 0, count = (int)layout->headings->len;
  for (int i = 0; i < count; i++) {
    int score = score_time_column(kinds[i], layout->headings->pdata[i], i);
    if (score > best) layout->time_column = i;
    best = MAX(best, score);
  }
  const char *name = layout->options->time_column;
  if (name && !find_column_by_name(layout, "--time-column", name, &layout->time_column, error))
    return false;
  if (layout->time_column == NO_COLUMN)
    return fail(error, "no column holds times that tine can read; name it with --time-column, or "
                       "give the time between samples with --sample-interval");
  layout->has_dates = kinds[layout->time_column] != KIND_NUMBER;
  for (int i = count - 1; i >= 0 && kinds[layout->time_column] == KIND_DAY; i--)
    if (kinds[i] == KIND_CLOCK) layout->clock_column = i;
  return true;
}

// The number of different combinations of the cells in `columns` and in `extra_column`.
static size_t count_distinct(const Layout *layout, const GArray *columns, int extra_column) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
  for (size_t row = layout->first_row; row < layout->grid->rows->len; row++) {
    GString *key = g_string_new(grid_cell(layout->grid, row, extra_column));
    for (size_t i = 0; columns && i < columns->len; i++)
      g_string_append(g_string_append_c(key, '\n'),
                      grid_cell(layout->grid, row, g_array_index(columns, int, i)));
    g_hash_table_add(seen, g_string_free(key, false));
  }
  return g_hash_table_size(seen);
}

static bool has_only_small_integers(const Layout *layout, int column) {
  for (size_t row = layout->first_row; row < layout->grid->rows->len; row++) {
    const char *cell = grid_cell(layout->grid, row, column);
    size_t digit_count = strspn(cell, "0123456789");
    // pandas writes an integer column that has gaps as "1.0".
    const char *rest = cell + digit_count;
    if (digit_count > 7 || (digit_count > 0 && *rest && !g_str_equal(rest, ".0"))) return false;
  }
  return true;
}

// Rows that share their time and labels belong to different series. Adds each column that
// separates them and has few distinct values, such as a worker's index.
static void add_separating_labels(Layout *layout, const Kind *kinds, int value_column) {
  enum { SEARCHED_COLUMNS = 50 };
  size_t row_count = layout->grid->rows->len - layout->first_row;
  g_autoptr(GArray) key = g_array_copy(layout->label_columns);
  g_array_append_val(key, layout->time_column);
  size_t key_count = count_distinct(layout, key, layout->clock_column);
  if (layout->clock_column != NO_COLUMN) g_array_append_val(key, layout->clock_column);
  for (Kind kind = KIND_TEXT; kind <= KIND_NUMBER; kind++) {
    for (int i = 0; i < (int)MIN(layout->headings->len, SEARCHED_COLUMNS); i++) {
      if (20 * key_count > 19 * row_count) return;
      Heading heading = heading_read(layout->headings->pdata[i]);
      if (kinds[i] != kind || i == value_column || i == layout->time_column ||
          (kind == KIND_NUMBER && (heading.memory || !has_only_small_integers(layout, i))) ||
          2 * count_distinct(layout, nullptr, i) > row_count)
        continue;
      // It must separate many rows, which a log level or a thread count does not.
      size_t count = count_distinct(layout, key, i);
      if (2 * (count - key_count) < row_count - key_count && count < 2 * key_count) continue;
      key_count = count;
      g_array_append_val(key, i);
      g_array_append_val(layout->label_columns, i);
    }
  }
}

static bool is_label_column(const Layout *layout, int column) {
  RECORDS_EACH(const int, label, layout->label_columns)
    if (*label == column) return true;
  return false;
}

// `free` names no unit. Its total is taken to be from 512 MiB to 512 GiB, which leaves only one.
static double infer_free_unit_bytes(const Layout *layout) {
  const char *total = grid_cell(layout->grid, layout->first_row, 2);
  if (!g_str_equal(grid_cell(layout->grid, layout->first_row, 1), "Mem:") || !text_is_digits(total))
    return 0;
  double total_count = g_ascii_strtod(total, nullptr);
  for (int shift = 0; shift <= 30; shift += 10)
    if (ldexp(total_count, shift) >= 1 << 29) return ldexp(1, shift);
  return 0;
}

// ps, top, pidstat and vmstat count in KiB, and are known by their headings.
static double find_default_unit_bytes(const Layout *layout) {
  for (size_t i = 0; i < layout->headings->len && layout->separator == ' '; i++)
    if (g_strv_contains((const char *[]){"%MEM", "VSZ", "VIRT", "RSS", "swpd", nullptr},
                        layout->headings->pdata[i]))
      return 1 << 10;
  return 0;
}

static bool find_columns(Layout *layout, GError **error) {
  int count = (int)layout->headings->len, chosen = NO_COLUMN;
  if (count > MAX_COLUMNS) return fail(error, "it has more than %d columns", MAX_COLUMNS);
  g_autofree Kind *kinds = g_new(Kind, count);
  for (int i = 0; i < count; i++) kinds[i] = classify_column(layout, i);
  if (!find_time(layout, kinds, error)) return false;
  const char *name = layout->options->column;
  if (name && !find_column_by_name(layout, "--column", name, &chosen, error)) return false;

  for (int i = 0; i < count; i++) {
    if (i == layout->time_column || i == layout->clock_column || i == chosen) continue;
    const char *text = layout->headings->pdata[i];
    if (g_ascii_strcasecmp(text, "pid") == 0 || (kinds[i] == KIND_TEXT && heading_read(text).label))
      g_array_append_val(layout->label_columns, i);
  }
  add_separating_labels(layout, kinds, chosen);
  for (int i = 0; i < count; i++) {
    // A column that is empty in the first rows may belong to a pod that starts later.
    bool may_hold_values = (kinds[i] == KIND_NUMBER || kinds[i] == KIND_EMPTY) &&
                           i != layout->time_column && !is_label_column(layout, i) &&
                           !heading_read(layout->headings->pdata[i]).time;
    if (name ? i == chosen : may_hold_values) g_array_append_val(layout->value_columns, i);
  }
  double inferred_unit_bytes = infer_free_unit_bytes(layout);
  layout->is_unit_inferred = inferred_unit_bytes > 0 && !layout->options->unit;
  layout->default_unit_bytes = fmax(inferred_unit_bytes, find_default_unit_bytes(layout));
  return true;
}

bool layout_find(Layout *layout, RowReader *reader, const ImportOptions *options, GError **error) {
  g_auto(Grid) grid;
  grid_read(&grid, reader);
  *layout = (Layout){.separator = row_reader_get_separator(reader),
                     .options = options,
                     .headings = g_ptr_array_new_with_free_func(g_free),
                     .time_column = NO_COLUMN,
                     .clock_column = NO_COLUMN,
                     .label_columns = g_array_new(false, false, sizeof(int)),
                     .value_columns = g_array_new(false, false, sizeof(int))};
  // Named fields always have a row of headings, however sparse the rows below it are.
  size_t data_row = layout->separator ? find_data_row(&grid) : 1;
  if (data_row >= grid.rows->len)
    return fail(error, "no line holds both a time and a number that tine can read; for samples "
                       "without times, give --sample-interval");
  layout->grid = &grid;
  read_headings(layout, data_row);
  bool is_found = find_columns(layout, error);
  layout->grid = nullptr;
  return is_found;
}

void layout_clear(Layout *layout) {
  g_ptr_array_unref(layout->headings);
  g_array_unref(layout->label_columns);
  g_array_unref(layout->value_columns);
}

bool layout_fail(const Layout *layout, const Row *row, int column, GError **error,
                 const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return fail(error, "line %zu, column '%.60s': '%.60s' %s", row->line,
              (char *)layout->headings->pdata[column], row_get_cell(row, column), message);
}
