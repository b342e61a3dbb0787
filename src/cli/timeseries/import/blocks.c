#include "cli/timeseries/import/blocks.h"

#include "cli/timeseries/import/date.h"
#include "cli/timeseries/import/heading.h"

#include <string.h>

enum { SAMPLED_LINES = 5000, SAMPLED_BLOCKS = 50, MAX_HEADING_BYTES = 1000 };

static const char decoration[] = " \t=-#*[]";

// Copies the timestamp of a line that holds nothing else, or of top's first line.
static bool parse_time_line(const char *line, char *time, size_t size_bytes) {
  line += strspn(line, decoration);
  bool is_top = g_str_has_prefix(line, "top - ");
  if (is_top) line += strlen("top - ");
  if (!is_top && strnlen(line, size_bytes) == size_bytes) return false;
  Timestamp timestamp;
  const char *end = date_scan_any_order(line, &timestamp);
  if (!end && strspn(line, "0123456789") >= 10) end = line + strspn(line, "0123456789.");
  if (!end || (!is_top && end[strspn(end, decoration)] != '\0')) return false;
  g_strlcpy(time, line, MIN(size_bytes, (size_t)(end - line) + 1));
  return true;
}

static bool is_heading_line(const char *line) {
  return !strpbrk(line, "0123456789") && strlen(line) < MAX_HEADING_BYTES &&
         heading_read(line).memory;
}

static bool starts_with_time(const char *line) {
  Timestamp timestamp;
  line += strspn(line, " \t\"[");
  return date_scan_any_order(line, &timestamp) || strspn(line, "0123456789") == 10;
}

void block_filter_init(BlockFilter *filter, TextStream *stream, double interval_s) {
  *filter = (BlockFilter){.interval_s = interval_s};
  size_t time_count = 0, heading_count = 0, timed_row_count = 0, untimed_row_count = 0;
  char *line;
  for (int i = 0;
       i < SAMPLED_LINES && time_count < SAMPLED_BLOCKS && (line = text_stream_read_line(stream));
       i++) {
    if (parse_time_line(line, filter->time, sizeof filter->time)) {
      time_count++;
    } else if (is_heading_line(line)) {
      if (++heading_count <= 2) { // The first may be a title.
        g_free(filter->heading);
        filter->heading = g_strdup(line);
      }
    } else if (strpbrk(line, "0123456789")) {
      ++*(starts_with_time(line) ? &timed_row_count : &untimed_row_count);
    }
  }
  filter->is_enabled = interval_s > 0 || (time_count >= 2 && untimed_row_count > timed_row_count &&
                                          2 * untimed_row_count >= time_count);
  filter->has_repeated_heading = heading_count >= 2 && 2 * heading_count > time_count;
  if (!filter->is_enabled) g_clear_pointer(&filter->heading, g_free);
  block_filter_rewind(filter, stream);
}

void block_filter_clear(BlockFilter *filter) {
  g_free(filter->heading);
}

void block_filter_rewind(BlockFilter *filter, TextStream *stream) {
  filter->time[0] = '\0';
  filter->block_count = 0;
  filter->is_in_table = false;
  text_stream_rewind(stream);
}

static void start_untimed_block(BlockFilter *filter) {
  g_snprintf(filter->time, sizeof filter->time, "%.6f s",
             filter->interval_s * (double)filter->block_count++);
}

// The rows of `free` other than "Mem:".
static bool is_swap_or_total(const char *line) {
  return g_str_has_prefix(line, "Swap:") || g_str_has_prefix(line, "Total:") ||
         g_str_has_prefix(line, "-/+ ");
}

char *block_filter_read_line(BlockFilter *filter, TextStream *stream) {
  if (!filter->is_enabled) return text_stream_read_line(stream);
  bool is_untimed = filter->interval_s > 0;
  for (char *line; (line = text_stream_read_line(stream));) {
    if (!is_untimed && parse_time_line(line, filter->time, sizeof filter->time)) {
      filter->is_in_table = false;
    } else if (!strpbrk(line, "0123456789")) {
      if (!filter->has_repeated_heading) continue;
      // Comparing costs far less than reading the words.
      if (g_strcmp0(line, filter->heading) != 0 && !is_heading_line(line)) continue;
      filter->is_in_table = true;
      if (is_untimed) start_untimed_block(filter);
    } else if (filter->is_in_table ? !is_swap_or_total(line) : !filter->has_repeated_heading) {
      if (is_untimed && !filter->has_repeated_heading) start_untimed_block(filter);
      if (*filter->time) return line;
    }
  }
  return nullptr;
}
