// Answering `tine dump`, which leaves its request in the flight recorder's ring.
//
// A program that allocates finds the request in its periodic maintenance. For one that waits in a
// system call, the command sends a signal, whose handler answers only where the thread could have
// made an ordinary call: in that wait, and outside the collector and the loader.
#pragma once

// Under the heap lock, for a new ring. It leaves a signal that the program handles alone.
void dump_request_listen(void);

// Under the heap lock, on an attached thread.
void dump_request_poll(void);

// The same, for a front end that sets embedder.schedule_dump.
bool dump_request_is_pending(void);
void dump_request_serve(void);
