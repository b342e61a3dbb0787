// The tables of a recording, as one migration for each version. docs/recording.md describes them.
#pragma once

#include "cli/timeseries/database/database.h"

// Migrates a recording of `version` to RECORDING_VERSION. Version 0 is an empty database. The
// caller holds a write transaction.
[[nodiscard]] bool schema_migrate(sqlite3 *database, int version);

// The first table of `version` that the database lacks, or NULL.
const char *schema_find_missing_table(sqlite3 *database, int version);
