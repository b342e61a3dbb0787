// Requests from a web server's log: the common and combined formats, as Apache, nginx, Puma and
// Gunicorn write them, and Rails' "Started" lines and Lograge's fields.
#pragma once

#include "cli/timeseries/import/text_stream.h"

// `endpoint` is like "GET /users/:id". The request ran at some time between `start_s` and `end_s`.
typedef void RequestCallback(const char *endpoint, double start_s, double end_s, void *context);

// Skips lines that are no requests. Fails if all are.
[[nodiscard]] bool access_log_read(TextStream *stream, RequestCallback *callback, void *context,
                                   GError **error);
