// Whether the kernel tracks writes for the collector under test.
#pragma once

// Call before the collector starts. Asks for young collections, which are what uses tracking.
// Skips the case if the kernel cannot track writes.
void request_write_tracking(void);

// Does nothing on Boehm's libgc, or with TINE_KERNEL_TRACKING=0.
void assert_write_tracking(bool is_expected);
