// Whether a pre-fork server's parent loaded the application before it forked its workers.
//
// The workers' sizes cannot tell: a worker that loaded the application looks like one that leaked.
// So the evidence is the parent's configuration or memory, and without any the answer is unknown.
#pragma once

#include "cli/process/procfs/process.h"
#include "cli/process/profile.h"

// `parent` has its counters, and has forked a worker.
OptionalBool app_preloading_detect(const Process *parent);

// How to turn preloading on, as a sentence. NULL for an unknown server.
const char *app_preloading_get_remedy(Server server);
