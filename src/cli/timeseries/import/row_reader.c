#include "cli/timeseries/import/row_reader.h"

#include "cli/support/text.h"
#include "cli/timeseries/import/blocks.h"
#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/heading.h"
#include "cli/timeseries/import/key_values.h"
#include "cli/timeseries/import/quantity.h"

#include <csv.h>
#include <string.h>

enum { SAMPLED_LINES = 200, SAMPLED_RECORD_LINES = 20000, MAX_KEYS = 500 };

struct RowReader {
  TextStream *stream;
  BlockFilter blocks;
  char separator;
  struct csv_parser parser;
  GString *tabbed_line;

  KeyValueSyntax syntax;
  GPtrArray *keys;
  GHashTable *key_columns; // From a key to its column plus 1.
  bool are_keys_fixed;
  bool memory_columns[MAX_KEYS];

  size_t row_index;
  GString *text;   // The current row's cells, each terminated by NUL.
  GArray *offsets; // size_t: of each cell in `text`.
  GPtrArray *cells;
  bool has_text, is_complete;
  Row row;
};

// The separator that most lines with digits have outside quotes, or ' ' if there is none.
static char find_separator(RowReader *reader) {
  static const char candidates[] = "\t;|,";
  if (reader->blocks.heading) {
    const char *separator = strpbrk(reader->blocks.heading, candidates);
    return separator ? *separator : ' ';
  }
  size_t line_count = 0, counts[sizeof candidates] = {};
  bool is_quoted = false;
  for (const char *text; line_count < SAMPLED_LINES &&
                         (text = block_filter_read_line(&reader->blocks, reader->stream));) {
    bool has_digit = false, is_present[sizeof candidates] = {};
    for (const char *start = text; *text; text++) {
      if (*text == '\t' && text > start && text[-1] == ':') continue; // "VmRSS:\t1024 kB"
      is_quoted ^= *text == '"';
      has_digit |= g_ascii_isdigit(*text);
      const char *candidate = is_quoted ? nullptr : strchr(candidates, *text);
      if (candidate) is_present[candidate - candidates] = true;
    }
    line_count += has_digit;
    for (size_t i = 0; candidates[i]; i++) counts[i] += has_digit && is_present[i];
  }
  for (size_t i = 0; candidates[i]; i++)
    if (2 * counts[i] > line_count) return candidates[i];
  return ' ';
}

// In a table aligned by spaces, whether two neighbouring words belong to one cell.
static bool is_same_cell(const char *word, const char *next) {
  static const char *const suffixes[] = {"/", "%", "I/O", nullptr};
  if (*next == '(' || *next == '[' || g_str_equal(word, "/") || text_is_one_of(next, suffixes))
    return true;
  if (g_ascii_strcasecmp(next, "time") == 0)
    return text_is_one_of(word, (const char *[]){"elapsed", "date", nullptr});
  if (!g_ascii_isdigit(word[strlen(word) - 1]))
    return (g_str_equal(word, "MEM") && g_str_equal(next, "USAGE")) ||
           (g_str_equal(word, "CONTAINER") && g_str_equal(next, "ID"));
  if (g_ascii_isdigit(*next)) return strchr(next, ':') && !strchr(word, ':') && strpbrk(word, "-/");
  // In top's output, T is the state of a stopped process.
  return (unit_get_bytes(next, false) > 0 && g_ascii_strcasecmp(next, "t") != 0) ||
         text_is_one_of(next, (const char *[]){"am", "pm", "UTC", nullptr});
}

static const char *convert_spaces_to_tabs(GString *tabbed, char *line) {
  g_string_truncate(tabbed, 0);
  line += strspn(line, "# \t");
  // A timestamp such as "Mar  1 01:00:00" is one cell.
  Timestamp timestamp;
  const char *time_end = date_scan_any_order(line, &timestamp);
  if (time_end && timestamp.has_date && timestamp.has_time && g_ascii_isspace(*time_end)) {
    g_string_append_c(g_string_append_len(tabbed, line, time_end - line), '\t');
    line += time_end - line;
  }
  char *rest, *previous = nullptr;
  for (char *word = strtok_r(line, " \t", &rest); word; word = strtok_r(nullptr, " \t", &rest)) {
    if (previous) g_string_append_c(tabbed, is_same_cell(previous, word) ? ' ' : '\t');
    g_string_append(tabbed, word);
    previous = word;
  }
  return tabbed->str;
}

static size_t store_text(RowReader *reader, const char *bytes, size_t size) {
  while (size > 0 && g_ascii_isspace(bytes[size - 1])) size--;
  for (; size > 0 && g_ascii_isspace(*bytes); size--) bytes++;
  size_t offset = reader->text->len;
  g_string_append_c(g_string_append_len(reader->text, size > 0 ? bytes : "", (gssize)size), '\0');
  return offset;
}

static void add_cell(void *bytes, size_t size, void *context) {
  RowReader *reader = context;
  size_t offset = store_text(reader, bytes, size);
  reader->has_text |= reader->text->str[offset] != '\0';
  g_array_append_val(reader->offsets, offset);
}

static void end_row(int, void *context) {
  ((RowReader *)context)->is_complete = true;
}

static void split_line(RowReader *reader, char *line) {
  bool is_aligned = reader->separator == ' ';
  const char *text = is_aligned ? convert_spaces_to_tabs(reader->tabbed_line, line) : line;
  csv_parse(&reader->parser, text, strlen(text), add_cell, end_row, reader);
  // Only a delimited table can have a quoted cell that spans lines.
  if (is_aligned || reader->blocks.is_enabled) {
    csv_fini(&reader->parser, add_cell, end_row, reader);
    reader->is_complete = true;
  } else {
    csv_parse(&reader->parser, "\n", 1, add_cell, end_row, reader);
  }
  if (csv_get_buffer_size(&reader->parser) + reader->text->len > 3 * TEXT_MAX_LINE_BYTES)
    text_stream_abort(reader->stream, "is in a quoted cell that does not end");
}

static void set_field(const char *key, const char *value, void *context) {
  RowReader *reader = context;
  size_t column = GPOINTER_TO_SIZE(g_hash_table_lookup(reader->key_columns, key));
  if (column == 0) {
    if (reader->are_keys_fixed || reader->keys->len == MAX_KEYS) return;
    char *copy = g_strdup(key);
    reader->memory_columns[reader->keys->len] = heading_read(key).names_memory;
    g_ptr_array_add(reader->keys, copy);
    column = reader->keys->len;
    g_hash_table_insert(reader->key_columns, copy, GSIZE_TO_POINTER(column));
  }
  if (reader->offsets->len < column) g_array_set_size(reader->offsets, column);
  g_array_index(reader->offsets, size_t, column - 1) = store_text(reader, value, strlen(value));
  reader->has_text |= reader->syntax == KEY_VALUES_JSON || reader->memory_columns[column - 1];
}

static void start_row(RowReader *reader) {
  g_string_append_c(g_string_truncate(reader->text, 0), '\0'); // Offset 0 is an empty cell.
  g_array_set_size(reader->offsets, 0);
  reader->has_text = reader->is_complete = false;
}

static void read_record(RowReader *reader, char *line) {
  if (reader->blocks.is_enabled) set_field("time", reader->blocks.time, reader);
  if (!key_values_parse(line, reader->syntax, set_field, reader) &&
      !text_stream_is_at_end(reader->stream))
    text_stream_abort(reader->stream, "is not valid JSON");
  reader->is_complete = true;
}

// Sets `syntax`, and lists the keys of the first lines.
static void detect_records(RowReader *reader) {
  size_t table_line_count = 0;
  char *line;
  for (int i = 0; i < SAMPLED_RECORD_LINES && table_line_count < SAMPLED_LINES &&
                  (line = block_filter_read_line(&reader->blocks, reader->stream));
       i++) {
    if (!reader->syntax) reader->syntax = key_values_detect(line);
    table_line_count += !reader->syntax && !strchr(line, '=');
    start_row(reader);
    if (reader->syntax) read_record(reader, line);
    reader->row_index += reader->has_text;
    if (reader->syntax && !reader->has_text && !strchr(line, '=')) table_line_count++;
  }
  // One such line above a table is a title.
  if (reader->row_index < 2 && table_line_count > 1) reader->syntax = KEY_VALUES_NONE;
  reader->are_keys_fixed = true;
  block_filter_rewind(&reader->blocks, reader->stream);
}

RowReader *row_reader_new(TextStream *stream, double interval_s) {
  RowReader *reader = g_new(RowReader, 1);
  *reader = (RowReader){.stream = stream,
                        .tabbed_line = g_string_new(nullptr),
                        .keys = g_ptr_array_new_with_free_func(g_free),
                        .key_columns = g_hash_table_new(g_str_hash, g_str_equal),
                        .text = g_string_new(nullptr),
                        .offsets = g_array_new(false, true, sizeof(size_t)),
                        .cells = g_ptr_array_new()};
  block_filter_init(&reader->blocks, stream, interval_s);
  detect_records(reader);
  if (!reader->syntax) reader->separator = find_separator(reader);
  csv_init(&reader->parser, CSV_REPALL_NL);
  csv_set_delim(&reader->parser, reader->separator == ' ' ? '\t' : reader->separator);
  csv_set_blk_size(&reader->parser, 1 << 20);
  row_reader_seek(reader, 0);
  return reader;
}

void row_reader_free(RowReader *reader) {
  block_filter_clear(&reader->blocks);
  csv_free(&reader->parser);
  g_string_free(reader->tabbed_line, true);
  g_hash_table_unref(reader->key_columns);
  g_ptr_array_unref(reader->keys);
  g_string_free(reader->text, true);
  g_array_unref(reader->offsets);
  g_ptr_array_unref(reader->cells);
  g_free(reader);
}

static void add_text_cell(RowReader *reader, const char *text) {
  add_cell((char *)text, strlen(text), reader);
}

static void read_headings(RowReader *reader) {
  if (reader->syntax) {
    for (size_t i = 0; i < reader->keys->len; i++) add_text_cell(reader, reader->keys->pdata[i]);
  } else if (reader->blocks.heading) {
    add_text_cell(reader, "time");
    g_autofree char *line = g_strchug(g_strdup(reader->blocks.heading));
    // `free` has no heading above "Mem:".
    if (g_str_has_prefix(line, "total ") && strstr(line, " used ")) add_text_cell(reader, "name");
    split_line(reader, line);
  }
}

static bool read_cells(RowReader *reader) {
  start_row(reader);
  while (!reader->is_complete) {
    char *line = block_filter_read_line(&reader->blocks, reader->stream);
    if (!line) {
      csv_fini(&reader->parser, add_cell, end_row, reader);
      return reader->has_text;
    }
    if (reader->offsets->len == 0) reader->row.line = text_stream_get_line_number(reader->stream);
    if (reader->syntax) {
      read_record(reader, line);
    } else {
      if (reader->blocks.is_enabled) add_text_cell(reader, reader->blocks.time);
      split_line(reader, line);
    }
  }
  return true;
}

const Row *row_reader_next(RowReader *reader) {
  start_row(reader);
  if (reader->row_index++ == 0) read_headings(reader);
  while (!reader->has_text)
    if (!read_cells(reader)) return nullptr;
  g_ptr_array_set_size(reader->cells, (int)reader->offsets->len);
  for (size_t i = 0; i < reader->offsets->len; i++)
    reader->cells->pdata[i] = reader->text->str + g_array_index(reader->offsets, size_t, i);
  reader->row.cells = (char **)reader->cells->pdata;
  reader->row.cell_count = reader->cells->len;
  reader->row.is_last = text_stream_is_at_end(reader->stream);
  return &reader->row;
}

void row_reader_seek(RowReader *reader, size_t row_index) {
  csv_fini(&reader->parser, nullptr, nullptr, nullptr);
  block_filter_rewind(&reader->blocks, reader->stream);
  reader->row_index = 0;
  while (reader->row_index < row_index && row_reader_next(reader)) continue;
}

char row_reader_get_separator(const RowReader *reader) {
  return reader->separator;
}
