#include "cli/timeseries/database/write_queue.h"

#include "cli/support/text.h"

typedef struct {
  sqlite3_stmt *statement;
  char *texts[MAX_ROW_TEXTS];
  int number_count;
  double numbers[];
} Row;

static void free_row(void *data) {
  Row *row = data;
  for (int i = 0; i < MAX_ROW_TEXTS; i++) g_free(row->texts[i]);
  g_free(row);
}

GQueue *write_queue_new(void) {
  return g_queue_new();
}

void write_queue_free(GQueue *queue) {
  g_queue_free_full(queue, free_row);
}

void write_queue_add(GQueue *queue, sqlite3_stmt *statement, int number_count,
                     const double *numbers, RowTexts texts) {
  Row *row = g_malloc(sizeof *row + number_count * sizeof *numbers);
  row->statement = statement;
  row->number_count = number_count;
  memcpy(row->numbers, numbers, number_count * sizeof *numbers);
  for (int i = 0; i < MAX_ROW_TEXTS; i++)
    row->texts[i] = texts.texts[i] ? text_make_valid(texts.texts[i]) : nullptr;
  g_queue_push_tail(queue, row);
}

static int write_row(const Row *row) {
  database_bind(row->statement, row->number_count, row->numbers);
  for (int i = row->number_count; i < sqlite3_bind_parameter_count(row->statement); i++)
    sqlite3_bind_text(row->statement, i + 1, row->texts[i - row->number_count], -1, SQLITE_STATIC);
  int result = sqlite3_step(row->statement);
  return result == SQLITE_DONE ? SQLITE_OK : result;
}

int write_queue_flush(GQueue *queue, sqlite3 *database) {
  int result = sqlite3_exec(database, "BEGIN IMMEDIATE", nullptr, nullptr, nullptr);
  for (const GList *link = queue->head; link && result == SQLITE_OK; link = link->next)
    result = write_row(link->data);
  if (result == SQLITE_OK) result = sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr);
  if (result == SQLITE_OK) g_queue_clear_full(queue, free_row);
  return result;
}
