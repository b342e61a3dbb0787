// Opens only databases that are undamaged recordings of a known version.
#pragma once

#include "cli/timeseries/database/database.h"

// Checks the identity, the tables and the structure of every page, so that no later query can
// mistake an error for the end of its rows.
[[nodiscard]] bool recording_validate(sqlite3 *database, GError **error);

// Opens a valid recording to read, as one snapshot even while it grows. It is never migrated: a
// table that its version lacks gives no rows.
sqlite3 *recording_open_read_only(const char *path, GError **error);

// Sets `error` to say that the recording is damaged, with `cause`, and returns false.
bool fail_damaged(GError **error, const char *cause);
