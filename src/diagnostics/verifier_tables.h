// The verifier's check that the side tables agree with each other.
#pragma once

// In a pause, with the allocators withdrawn.
void verifier_check_tables(void);
