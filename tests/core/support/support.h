// What the cases of tine.h share.
//
// A stale word on a stack can keep any one object alive and in place. So cases test batches: all
// objects of a batch must live, or all but a few must die or move.
#pragma once

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "case.h"
#include "process.h"
#include "random.h"
#include "tine.h"

// With this, each full collection moves all that it can, and allocation triggers none.
#define MOVE_ALL "TINE_STRESS=1000000000 TINE_VERIFY=1"

enum { BATCH_SIZE = 200, MAX_FALSE_RETENTIONS = 8 };

struct node {
  struct node *next;
  long value;
};

// A thread attaches itself by its first call into tine.
static inline pthread_t start_thread(void *(*body)(void *), void *argument) {
  return start_unknown_thread(body, argument);
}

static inline void *join_thread(pthread_t thread) {
  return join_unknown_thread(thread);
}

struct node *new_node(long value);

// An array of references.
void **new_array(size_t count);

// A handle on an array of `count` nodes whose values count up from zero.
tine_handle *create_batch(size_t count);
struct node *get_member(const tine_handle *batch, size_t index);

// A handle on an array with a weak reference to each member.
tine_handle *create_weak_batch(const tine_handle *batch, size_t count);
size_t count_live_objects(const tine_handle *weak_batch, size_t count);

// Zeroed words that neither the collector nor a leak checker scans. They are never freed.
void **allocate_unscanned_words(size_t count);

// The members' addresses, in memory that the collector does not scan.
void **copy_addresses(const tine_handle *batch, size_t count);
size_t count_moved(const tine_handle *batch, void *const *addresses, size_t count);

// Each first overwrites the stale words below the caller's frame.
void collect(void);
void collect_young(void);
void compact(void);

// Allocates garbage nodes, which overwrite any that were lost.
void churn_bytes(size_t size_bytes);

tine_stats get_stats(void);
void set_option(const char *name, const char *value);
