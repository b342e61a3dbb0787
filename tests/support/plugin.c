// A library whose variables hold the only pointers to some objects.
enum { SLOTS = 256 }; // Room for a batch.

void *plugin_data[SLOTS];
thread_local void *plugin_thread_data[SLOTS];
