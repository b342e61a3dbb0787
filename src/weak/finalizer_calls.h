// Running due finalizers from allocation and collection calls. None of it holds the heap lock.
//
// A finalizer that allocates must not recurse without bound, so a thread skips automatic runs while
// it is inside one. But a finalizer may exit by longjmp or by an exception, which the collector
// cannot always detect. So a thread skips only for an interval, which doubles at each nesting
// level.
#pragma once

// What the interval counts.
enum finalizer_backoff { BACKOFF_COLLECTIONS, BACKOFF_ATTEMPTS };

// Calls the notifier if there is one. Otherwise runs the due finalizers, unless they are manual.
void finalizer_calls_run_automatically(enum finalizer_backoff backoff);

void finalizer_calls_set_manual(bool manual);

// Null removes the notifier.
void finalizer_calls_set_notifier(void (*notify)(void *data), void *data);
