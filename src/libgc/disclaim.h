// The two features that look at dead objects: disclaim procedures, and finding leaks.
#pragma once

// Under the heap lock, once either is in use.
void libgc_start_disclaim(void);
