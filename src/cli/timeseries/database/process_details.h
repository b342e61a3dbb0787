// Reads the tables that version 2 added: peaks, malloc and profiles.
#pragma once

#include "cli/timeseries/database/reader.h"

// Completes each process, whose samples have been read.
void recording_read_process_details(Recording *recording);
