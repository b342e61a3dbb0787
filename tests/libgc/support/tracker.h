// Records which objects the collector kept.
//
// A stale word on a stack can keep any one object alive, or hide its loss. So cases test batches:
// all objects of a batch must live, or all but a few must die. A tracker itself keeps nothing
// alive.
#pragma once

#include <stddef.h>

enum { BATCH_SIZE = 100, MAX_FALSE_RETENTIONS = 5, TRACKED_OBJECT_BYTES = 40 };

struct tracker;

struct tracker *create_tracker(void);
// Adds the start of an object to the tracker, and returns it.
void *track_object(struct tracker *tracker, void *object);
// A new tracked object, whose contents assert_alive also checks.
void *create_tracked_object(struct tracker *tracker);
// Stores BATCH_SIZE objects in consecutive slots.
struct tracker *fill_with_tracked_objects(void *slots);

size_t count_live_objects(const struct tracker *tracker);
void assert_alive(const struct tracker *tracker);

// These two collect first, in every way that could change the answer.
void assert_kept(const struct tracker *tracker);
void assert_collected(const struct tracker *tracker);

// A full collection that sees no stale words below the caller's frame.
void collect(void);
// Allocates garbage until the collector has run `count` times automatically.
void churn_through_collections(unsigned count);
void churn_bytes(size_t bytes);

// Zeroed words that the collector does not scan unless told to. They are never freed.
void **allocate_unscanned_words(size_t count);

// A finalizer that adds one to the atomic_size_t given as its client data.
void count_finalization(void *object, void *counter);
