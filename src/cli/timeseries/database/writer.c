#include "cli/timeseries/database/writer.h"

#include "cli/support/error.h"
#include "cli/support/files.h"
#include "cli/timeseries/database/sample_rows.h"
#include "cli/timeseries/database/schema.h"
#include "cli/timeseries/database/validation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOCK_TIMEOUT_MS = 30'000, MAX_QUEUED_ROWS = 500'000 };

// In WAL mode, people's queries never hold up a sample. A checkpoint at each commit keeps the main
// file whole, for those who copy it alone.
static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                               "PRAGMA wal_autocheckpoint = 1; PRAGMA cache_size = 100;";

struct RecordingWriter {
  char *path;
  // Holds the lock that excludes other writers. It is closed after the database, because closing
  // any descriptor of a file releases SQLite's POSIX locks on it.
  int descriptor;
  bool is_new_file;
  sqlite3 *database;
  SampleRows rows;
};

static bool execute(const RecordingWriter *writer, const char *sql) {
  return sqlite3_exec(writer->database, sql, nullptr, nullptr, nullptr) == SQLITE_OK;
}

static bool set_write_error(const RecordingWriter *writer, GError **error) {
  int cause = sqlite3_errcode(writer->database) == SQLITE_IOERR
                  ? sqlite3_system_errno(writer->database)
                  : 0;
  fail(error, "cannot write %s: %s", writer->path,
       cause ? g_strerror(cause) : sqlite3_errmsg(writer->database));
  execute(writer, "ROLLBACK");
  return false;
}

static bool open_file(RecordingWriter *writer, bool appends, GError **error) {
  const char *path = writer->path;
  writer->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  writer->is_new_file = writer->descriptor >= 0;
  if (!writer->is_new_file && errno == EEXIST) {
    if (!appends)
      return fail(error, "%s already exists, and is never overwritten; choose another name%s", path,
                  file_is_database(path) ? ", or add --append" : "");
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
      return fail(error, "cannot append to %s: it is not a regular file", path);
    writer->descriptor = open(path, O_RDWR | O_CLOEXEC);
  }
  if (writer->descriptor < 0)
    return fail(error, "cannot %s %s: %s", appends ? "open" : "create", path, g_strerror(errno));
  // SQLite locks only bytes at an offset of 1 GiB.
  struct flock first_byte = {.l_type = F_WRLCK, .l_len = 1};
  if (fcntl(writer->descriptor, F_OFD_SETLK, &first_byte) != 0 && errno == EAGAIN)
    return fail(error, "another 'tine watch' is recording to %s", path);
  return true;
}

static bool open_database(RecordingWriter *writer, const RecordingOptions *options,
                          Sampler *sampler, GError **error) {
  g_autofree char *absolute = g_canonicalize_filename(writer->path, nullptr);
  if (sqlite3_open_v2(absolute, &writer->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                      nullptr) != SQLITE_OK)
    return set_write_error(writer, error);
  sqlite3_busy_timeout(writer->database, LOCK_TIMEOUT_MS);
  // A writer that was killed before its first commit leaves an empty database.
  bool is_empty = database_is_empty(writer->database);
  if (!is_empty && !recording_validate(writer->database, error)) {
    g_prefix_error(error, "cannot append to %s: ", writer->path);
    return false;
  }
  int version = is_empty ? 0 : (int)database_query_number(writer->database, "PRAGMA user_version");
  if (!execute(writer, settings) || !execute(writer, "BEGIN IMMEDIATE") ||
      !schema_migrate(writer->database, version) ||
      !sample_rows_init(&writer->rows, writer->database, options->records_arguments) ||
      !execute(writer, "COMMIT"))
    return set_write_error(writer, error);
  sample_rows_start(&writer->rows, options->target, sampler);
  return true;
}

RecordingWriter *recording_writer_open(const RecordingOptions *options, Sampler *sampler,
                                       GError **error) {
  if (!file_require_name(options->path, error)) return nullptr;
  RecordingWriter *writer = g_new0(RecordingWriter, 1);
  writer->path = g_strdup(options->path);
  if (open_file(writer, options->appends, error) && open_database(writer, options, sampler, error))
    return writer;
  recording_writer_discard(writer);
  return nullptr;
}

static bool require_linked_file(const RecordingWriter *writer, GError **error) {
  struct stat status;
  if (fstat(writer->descriptor, &status) == 0 && status.st_nlink > 0) return true;
  return fail(error, "%s was deleted or replaced during the recording", writer->path);
}

bool recording_writer_add(RecordingWriter *writer, const Sampler *sampler, GError **error) {
  if (!require_linked_file(writer, error)) return false;
  sample_rows_add(&writer->rows, sampler);
  sqlite3_busy_timeout(writer->database, 0);
  int result = write_queue_flush(writer->rows.queue, writer->database);
  if (result == SQLITE_OK) return true;
  if (result != SQLITE_BUSY || writer->rows.queue->length > MAX_QUEUED_ROWS)
    return set_write_error(writer, error);
  execute(writer, "ROLLBACK");
  return true;
}

bool recording_writer_flush(RecordingWriter *writer, GError **error) {
  if (g_queue_is_empty(writer->rows.queue)) return true;
  sqlite3_busy_timeout(writer->database, LOCK_TIMEOUT_MS);
  return write_queue_flush(writer->rows.queue, writer->database) == SQLITE_OK ||
         set_write_error(writer, error);
}

void recording_writer_close(RecordingWriter *writer) {
  if (writer->rows.queue) {
    sample_rows_clear(&writer->rows);
    // Out of WAL mode, the file opens anywhere and leaves no others beside it.
    sqlite3_busy_timeout(writer->database, 0);
    execute(writer, "PRAGMA journal_mode = DELETE");
  }
  sqlite3_close_v2(writer->database);
  if (writer->descriptor >= 0) close(writer->descriptor);
  g_free(writer->path);
  g_free(writer);
}

void recording_writer_discard(RecordingWriter *writer) {
  g_autofree char *created_path = writer->is_new_file ? g_strdup(writer->path) : nullptr;
  recording_writer_close(writer);
  if (created_path) unlink(created_path);
}
