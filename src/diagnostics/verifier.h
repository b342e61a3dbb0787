// The whole-heap verifier behind the `verify` option. It ends the process at the first fault.
//
// It shares no marking code with the collector, and trusts no record of writes.
#pragma once

// Registers the checks with the collector.
void verifier_start(void);
