#include "cli/views/top_screen.h"

#include "cli/output/table.h"
#include "cli/process/procfs/meminfo.h"
#include "cli/support/error.h"
#include "cli/support/size.h"
#include "cli/support/text.h"
#include "cli/views/top.h"
#include "cli/views/top_details.h"

#include <curses.h>
#include <unistd.h>

enum { KEY_ESCAPE = 27, ESCAPE_TIMEOUT_MS = 50 };

// The title and the headings above the rows; the total and the keys below them.
enum { FIRST_ROW_LINE = 2, FIXED_LINE_COUNT = 4 };

typedef enum : uint8_t { LEVEL_SERVICES, LEVEL_PROCESSES, LEVEL_DETAILS, LEVEL_COUNT } Level;

typedef struct {
  pid_t pid; // Of the selected row, which it follows; 0 to stay at `index`.
  int index, first_visible;
} Cursor;

typedef struct {
  GArray *services;
  int sort_index;
  bool is_reversed;
  Level level;
  Cursor cursors[LEVEL_COUNT];
  GPtrArray *detail_lines; // At LEVEL_DETAILS.
} Screen;

static const ServiceUsage *find_usage(const GArray *usages, pid_t pid) {
  RECORDS_EACH(const ServiceUsage, usage, usages)
    if (usage->pid == pid) return usage;
  return nullptr;
}

static const ServiceUsage *get_open_service(const Screen *screen) {
  return find_usage(screen->services, screen->cursors[LEVEL_SERVICES].pid);
}

static const GArray *get_rows(const Screen *screen) {
  return screen->level == LEVEL_SERVICES ? screen->services : get_open_service(screen)->members;
}

static int get_page_rows(void) {
  return MAX(1, LINES - FIXED_LINE_COUNT);
}

// Leaves the levels whose process has ended, and moves the cursor to its process.
static void update_selection(Screen *screen) {
  if (screen->level > LEVEL_SERVICES && !get_open_service(screen)) screen->level = LEVEL_SERVICES;
  const GArray *rows = get_rows(screen);
  if (screen->level == LEVEL_DETAILS && find_usage(rows, screen->cursors[LEVEL_PROCESSES].pid))
    return;
  screen->level = MIN(screen->level, LEVEL_PROCESSES);
  Cursor *cursor = &screen->cursors[screen->level];
  const ServiceUsage *selected = find_usage(rows, cursor->pid);
  if (selected) cursor->index = (int)(selected - (const ServiceUsage *)records_get(rows, 0));
  cursor->index = MAX(0, MIN(cursor->index, (int)rows->len - 1));
}

// `text` is escaped. What exceeds the line is cut off.
static void draw_line(int line, const char *text, attr_t attributes) {
  if (line < 0 || line >= LINES) return;
  move(line, 0);
  clrtoeol();
  g_autofree char *fitted = g_strdup(text);
  while (text_get_width(fitted) > (size_t)COLS) *g_utf8_prev_char(fitted + strlen(fitted)) = '\0';
  addstr(fitted);
  mvchgat(line, 0, -1, attributes, 0, nullptr);
}

static void draw_title(const Screen *screen) {
  g_autoptr(GString) title = g_string_new("tine top");
  if (screen->level > LEVEL_SERVICES)
    g_string_append_printf(title, " > %s %d", get_open_service(screen)->name,
                           get_open_service(screen)->pid);
  if (screen->level == LEVEL_DETAILS)
    g_string_append_printf(title, " > process %d", screen->cursors[LEVEL_PROCESSES].pid);
  else
    g_string_append_printf(title, ", by %s%s", top_sort_names[screen->sort_index],
                           screen->is_reversed ? ", reversed" : "");
  MachineMemory machine;
  if (meminfo_read(&machine, nullptr))
    g_string_append_printf(title, "    %s of %s available",
                           size_format(machine.available_bytes).text,
                           size_format(machine.total_bytes).text);
  g_autofree char *escaped = text_escape(title->str);
  draw_line(0, escaped, A_BOLD);
}

static void draw_rows(Screen *screen) {
  const GArray *rows = get_rows(screen);
  Cursor *cursor = &screen->cursors[screen->level];
  int page_rows = get_page_rows();
  cursor->first_visible =
      CLAMP(cursor->first_visible, cursor->index - page_rows + 1, cursor->index);
  cursor->first_visible = MAX(0, MIN(cursor->first_visible, (int)rows->len - page_rows));
  g_autoptr(GArray) page = records_new(sizeof(ServiceUsage), nullptr);
  g_array_append_vals(page, records_get(rows, cursor->first_visible),
                      MIN((int)rows->len, page_rows));
  ServiceUsage total = top_compute_total(rows);
  g_autoptr(GPtrArray) lines = table_format_lines(
      screen->level == LEVEL_SERVICES ? top_service_columns : top_process_columns, page, &total,
      COLS);
  int selected_line = page->len ? 1 + cursor->index - cursor->first_visible : -1;
  for (int i = 0; i < (int)lines->len; i++)
    draw_line(FIRST_ROW_LINE - 1 + i, lines->pdata[i],
              i == selected_line                   ? A_REVERSE
              : i == 0 || i + 1 == (int)lines->len ? A_BOLD
                                                   : A_NORMAL);
}

static void draw_details(Screen *screen) {
  // Reading a large heap takes long, so it is read on request only.
  if (!screen->detail_lines)
    screen->detail_lines = top_details_format(screen->cursors[LEVEL_PROCESSES].pid, COLS);
  Cursor *cursor = &screen->cursors[LEVEL_DETAILS];
  int line_count = (int)screen->detail_lines->len, visible_count = MAX(1, LINES - 2);
  cursor->index = MAX(0, MIN(cursor->index, line_count - visible_count));
  for (int i = 0; i < MIN(line_count, visible_count); i++)
    draw_line(1 + i, screen->detail_lines->pdata[cursor->index + i], A_NORMAL);
}

static void draw_screen(Screen *screen) {
  static const char *const key_help[LEVEL_COUNT] = {
      "Up/Down select  Enter processes  s/S sort  r reverse  q quit",
      "Up/Down select  Enter regions  Esc back  s/S sort  r reverse  q quit",
      "Up/Down scroll  Enter read again  Esc back  q quit",
  };
  top_sort(screen->services, screen->sort_index, screen->is_reversed);
  update_selection(screen);
  erase();
  draw_title(screen);
  if (screen->level == LEVEL_DETAILS)
    draw_details(screen);
  else
    draw_rows(screen);
  draw_line(LINES - 1, key_help[screen->level], A_DIM);
  refresh();
}

static void select_row(Screen *screen, int index) {
  Cursor *cursor = &screen->cursors[screen->level];
  cursor->index = MAX(0, index);
  const GArray *rows = get_rows(screen);
  if (screen->level == LEVEL_DETAILS || rows->len == 0) return;
  cursor->index = MIN(cursor->index, (int)rows->len - 1);
  cursor->pid = g_array_index(rows, ServiceUsage, cursor->index).pid;
}

static void open_selection(Screen *screen) {
  g_clear_pointer(&screen->detail_lines, g_ptr_array_unref);
  if (screen->level == LEVEL_DETAILS || get_rows(screen)->len == 0) return;
  select_row(screen, screen->cursors[screen->level].index);
  screen->cursors[++screen->level] = (Cursor){};
}

static void change_order(Screen *screen, int sort_step, bool is_reversed) {
  if (screen->level == LEVEL_DETAILS) return;
  int key_count = (int)g_strv_length((char **)top_sort_names);
  screen->sort_index = (screen->sort_index + key_count + sort_step) % key_count;
  screen->is_reversed = is_reversed;
  screen->cursors[screen->level] = (Cursor){};
}

// Returns false to quit.
static bool handle_key(Screen *screen, int key) {
  int index = screen->cursors[screen->level].index;
  switch (key) {
  case 'q':
    return false;
  case KEY_UP:
  case 'k':
    select_row(screen, index - 1);
    break;
  case KEY_DOWN:
  case 'j':
    select_row(screen, index + 1);
    break;
  case KEY_PPAGE:
    select_row(screen, index - get_page_rows());
    break;
  case KEY_NPAGE:
    select_row(screen, index + get_page_rows());
    break;
  case KEY_HOME:
    select_row(screen, 0);
    break;
  case KEY_END:
    select_row(screen, G_MAXINT / 2);
    break;
  case '\n':
  case KEY_ENTER:
  case KEY_RIGHT:
    open_selection(screen);
    break;
  case KEY_ESCAPE:
  case KEY_LEFT:
  case KEY_BACKSPACE:
    screen->level -= screen->level > LEVEL_SERVICES;
    break;
  case 's':
  case '>':
    change_order(screen, 1, false);
    break;
  case 'S':
  case '<':
    change_order(screen, -1, false);
    break;
  case 'r':
    change_order(screen, 0, !screen->is_reversed);
    break;
  case KEY_RESIZE:
    g_clear_pointer(&screen->detail_lines, g_ptr_array_unref);
    break;
  default:
    break;
  }
  return true;
}

bool top_screen_run(ServiceTable *table, double interval_s, int sort_index, GError **error) {
  SCREEN *terminal = newterm(nullptr, stdout, stdin);
  if (!terminal)
    return fail(error, "the terminal type '%s' is unknown; set TERM, or use --once",
                g_getenv("TERM") ?: "");
  cbreak();
  noecho();
  keypad(stdscr, true);
  curs_set(0);
  set_escdelay(ESCAPE_TIMEOUT_MS);
  Screen screen = {.sort_index = sort_index};
  int64_t next_sample_us = 0;
  do {
    if (g_get_monotonic_time() >= next_sample_us) {
      screen.services = service_table_sample(table);
      next_sample_us = g_get_monotonic_time() + (int64_t)(interval_s * G_USEC_PER_SEC);
    }
    draw_screen(&screen);
    timeout((int)CLAMP((next_sample_us - g_get_monotonic_time()) / 1000 + 1, 0, G_MAXINT));
    // After a hangup, which nohup ignores, getch fails at once and standard input is no terminal.
  } while (handle_key(&screen, getch()) && isatty(STDIN_FILENO));
  if (screen.detail_lines) g_ptr_array_unref(screen.detail_lines);
  endwin();
  delscreen(terminal);
  return true;
}
