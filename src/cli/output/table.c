#include "cli/output/table.h"

#include "cli/support/size.h"
#include "cli/support/text.h"

#include <stdio.h>
#include <string.h>

constexpr size_t COLUMN_GAP = 2;
constexpr size_t MIN_TEXT_WIDTH = 12;
constexpr size_t PREFERRED_TEXT_WIDTH = 24;

// One column of a text table. Its first cell is the heading.
typedef struct {
  const Column *column;
  GPtrArray *cells;
  size_t width;
} Layout;

// NULL if the value is unknown.
static char *format_cell(const Column *column, const void *record) {
  g_autofree char *custom = column->format ? column->format(record) : nullptr;
  if (custom) return text_escape(custom);
  Value value = record_get_value(record, column->field);
  double number = value_get_number(value);
  if (value.kind == VALUE_UNKNOWN) return nullptr;
  if (value.kind == VALUE_BOOLEAN) return g_strdup(value.boolean ? "yes" : "no");
  if (column->kind == CELL_BYTES) return g_strdup(size_format(size_round(number)).text);
  if (column->kind == CELL_PERCENT) return g_strdup_printf("%.1f%%", 100 * number);
  return value.kind == VALUE_REAL ? g_strdup_printf("%.2f", number) : value_format(value);
}

static bool is_column_empty(const Column *column, const GArray *records) {
  for (size_t i = 0; i < records->len; i++) {
    const void *record = records_get(records, i);
    Value value = record_get_value(record, column->field);
    if (value.kind != VALUE_UNKNOWN && value_get_number(value) != 0) return false;
    g_autofree char *custom = column->format ? column->format(record) : nullptr;
    if (custom) return false;
  }
  return true;
}

static void add_cell(Layout *layout, char *text) {
  layout->width = MAX(layout->width, text_get_width(text));
  g_ptr_array_add(layout->cells, text);
}

static void layout_clear(void *layout) {
  g_ptr_array_unref(((Layout *)layout)->cells);
}

static GArray *format_columns(const Column *columns, const GArray *records, const void *total) {
  GArray *layouts = records_new(sizeof(Layout), layout_clear);
  for (const Column *column = columns; column->field.type; column++) {
    if (!column->heading || (column->is_optional && is_column_empty(column, records))) continue;
    Layout layout = {column, g_ptr_array_new_with_free_func(g_free), 0};
    add_cell(&layout, g_strdup(column->heading));
    for (size_t i = 0; i < records->len; i++)
      add_cell(&layout, format_cell(column, records_get(records, i)) ?: g_strdup("-"));
    if (total)
      add_cell(&layout,
               column->has_total ? format_cell(column, total) ?: g_strdup("-") : g_strdup(""));
    g_array_append_val(layouts, layout);
  }
  return layouts;
}

static size_t get_capped_width(const Layout *layout, size_t max_text_width) {
  return layout->column->kind == CELL_TEXT ? MIN(layout->width, max_text_width) : layout->width;
}

static size_t compute_table_width(const GArray *layouts, size_t max_text_width) {
  size_t width = 0;
  for (guint i = 0; i < layouts->len; i++)
    width +=
        (i ? COLUMN_GAP : 0) + get_capped_width(&g_array_index(layouts, Layout, i), max_text_width);
  return width;
}

// Drops optional columns from the right, then shortens the widest text.
static void fit_to_width(GArray *layouts, size_t max_width) {
  if (compute_table_width(layouts, SIZE_MAX) <= max_width) return;
  for (guint i = layouts->len;
       i-- > 0 && compute_table_width(layouts, PREFERRED_TEXT_WIDTH) > max_width;)
    if (g_array_index(layouts, Layout, i).column->is_optional) g_array_remove_index(layouts, i);
  size_t max_text_width = MAX(max_width, (size_t)MIN_TEXT_WIDTH);
  while (max_text_width > MIN_TEXT_WIDTH &&
         compute_table_width(layouts, max_text_width) > max_width)
    max_text_width--;
  for (guint i = 0; i < layouts->len; i++) {
    Layout *layout = &g_array_index(layouts, Layout, i);
    layout->width = get_capped_width(layout, max_text_width);
  }
}

static void append_spaces(GString *line, size_t count) {
  while (count--) g_string_append_c(line, ' ');
}

static char *format_line(const GArray *layouts, size_t line_number) {
  GString *line = g_string_new(nullptr);
  for (guint i = 0; i < layouts->len; i++) {
    const Layout *layout = &g_array_index(layouts, Layout, i);
    g_autofree char *text = text_shorten(layout->cells->pdata[line_number], layout->width);
    size_t padding = layout->width - text_get_width(text);
    size_t before = layout->column->kind >= CELL_NUMBER ? padding : 0;
    append_spaces(line, before);
    g_string_append(line, text);
    append_spaces(line, padding - before + COLUMN_GAP);
  }
  return g_strchomp(g_string_free(line, false));
}

static void print_line(const GArray *layouts, size_t line_number, bool bold) {
  g_autofree char *line = format_line(layouts, line_number);
  printf("%s%s%s\n", bold ? output_get_style(STYLE_BOLD) : "", line,
         bold ? output_get_style(STYLE_PLAIN) : "");
}

GPtrArray *table_format_lines(const Column *columns, const GArray *records, const void *total,
                              size_t max_width) {
  g_autoptr(GArray) layouts = format_columns(columns, records, total);
  fit_to_width(layouts, max_width);
  GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
  for (size_t line = 0; line <= records->len + (total != nullptr); line++)
    g_ptr_array_add(lines, format_line(layouts, line));
  return lines;
}

void table_print(const Column *columns, const GArray *records, const void *total) {
  g_autoptr(GArray) layouts = format_columns(columns, records, total);
  fit_to_width(layouts, output_get_width());
  for (size_t line = 0; line <= records->len; line++) print_line(layouts, line, line == 0);
  if (total) print_line(layouts, records->len + 1, true);
}

void table_print_record(const Column *columns, const void *record) {
  size_t width = 0;
  for (const Column *column = columns; column->field.type; column++)
    if (column->heading) width = MAX(width, strlen(column->heading));
  for (const Column *column = columns; column->field.type; column++) {
    g_autofree char *text = column->heading ? format_cell(column, record) : nullptr;
    if (text)
      printf("%s%-*s%s  %s\n", output_get_style(STYLE_BOLD), (int)width, column->heading,
             output_get_style(STYLE_PLAIN), text);
  }
}
