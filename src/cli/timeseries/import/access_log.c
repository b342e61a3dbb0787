#include "cli/timeseries/import/access_log.h"

#include "cli/support/error.h"
#include "cli/timeseries/import/date.h"

#include <string.h>

enum { MAX_ENDPOINT_BYTES = 200, MAX_METHOD_BYTES = 10 };

// A timestamp is cut to whole seconds, and may be of the request's start or of its end.
static constexpr double BEFORE_TIMESTAMP_S = 0.5;
static constexpr double AFTER_TIMESTAMP_S = 1.5;

static const char capitals[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

typedef struct {
  const char *method, *path;
  double time_s;
  double duration_s; // If it is known, the time is that of the end.
} Request;

static bool find_time(const char *text, const char *limit, Request *request) {
  Timestamp timestamp;
  const char *end;
  if (!date_find(text, limit, &timestamp, &end) || !timestamp.has_year || timestamp.used_order)
    return false;
  request->time_s = timestamp.seconds;
  return true;
}

// ... [10/Oct/2024:13:55:36 +0000] "GET /path HTTP/1.1" 200 2326 0.0123
static bool parse_common(const char *line, Request *request) {
  const char *close = strstr(line, "] \"");
  const char *open = close ? memrchr(line, '[', close - line) : nullptr;
  if (!open) return false;
  request->method = close + strlen("] \"");
  request->path = strchrnul(request->method, ' ');
  request->path += *request->path == ' ';
  // Puma, and the usual additions to nginx's and Gunicorn's formats, end with seconds.
  const char *last = strrchr(close, ' ') + 1;
  if (strchr(last, '.') && last[strspn(last, "0123456789.")] == '\0' &&
      strchr(last, '.') == strrchr(last, '.'))
    request->duration_s = g_ascii_strtod(last, nullptr);
  return find_time(open, close, request);
}

// Started GET "/path" for 127.0.0.1 at 2024-10-10 13:55:36 +0000
static bool parse_rails(const char *line, Request *request) {
  const char *start = strstr(line, "Started ");
  const char *quote = start ? strchr(start, '"') : nullptr;
  const char *at = quote ? strstr(quote, " at ") : nullptr;
  if (!at) return false;
  request->method = start + strlen("Started ");
  request->path = quote + 1;
  return find_time(at, at + strlen(at), request);
}

// 2024-10-10T13:55:36Z method=GET path=/path duration=12.5
static bool parse_fields(const char *line, Request *request) {
  const char *method = strstr(line, "method="), *path = strstr(line, " path=");
  if (!method || !path) return false;
  request->method = method + strlen("method=");
  request->path = path + strlen(" path=");
  request->path += *request->path == '"';
  const char *duration = strstr(line, " duration=");
  if (duration)
    request->duration_s = g_ascii_strtod(duration + strlen(" duration="), nullptr) / 1e3;
  return find_time(line, line + strlen(line), request);
}

// A number, or a UUID or hash.
static bool is_identifier(const char *segment, size_t length) {
  size_t digit_count = strspn(segment, "0123456789");
  return length > 0 && (digit_count >= length ||
                        (length >= 8 && strspn(segment, "0123456789abcdefABCDEF-") >= length));
}

static bool format_endpoint(const Request *request, GString *endpoint) {
  size_t length = strspn(request->method, capitals);
  if (length < 3 || length > MAX_METHOD_BYTES || request->method[length] != ' ') return false;
  g_string_append_len(g_string_truncate(endpoint, 0), request->method, (gssize)length + 1);
  // The query is left out: it may hold secrets.
  const char *path = request->path, *end = path + strcspn(path, " \"?#;");
  while (path < end && endpoint->len < MAX_ENDPOINT_BYTES) {
    length = MIN(strcspn(path, "/."), (size_t)(end - path));
    if (is_identifier(path, length))
      g_string_append(endpoint, ":id");
    else
      g_string_append_len(endpoint, path, (gssize)length);
    path += length;
    if (path < end) g_string_append_c(endpoint, *path++);
  }
  g_string_truncate(endpoint, MAX_ENDPOINT_BYTES);
  return end > request->path;
}

bool access_log_read(TextStream *stream, RequestCallback *callback, void *context, GError **error) {
  g_autoptr(GString) endpoint = g_string_new(nullptr);
  bool has_request = false;
  for (const char *line; (line = text_stream_read_line(stream));) {
    Request request = {};
    if (!(parse_common(line, &request) || parse_rails(line, &request) ||
          parse_fields(line, &request)) ||
        !format_endpoint(&request, endpoint))
      continue;
    has_request = true;
    double before_s = request.duration_s > BEFORE_TIMESTAMP_S && request.duration_s < 3600
                          ? request.duration_s
                          : BEFORE_TIMESTAMP_S;
    callback(endpoint->str, request.time_s - before_s, request.time_s + AFTER_TIMESTAMP_S, context);
  }
  return text_stream_check(stream, error) &&
         (has_request || fail(error, "no line is a request in the common or combined log format, "
                                     "or in that of Rails"));
}
