// The young map: a bit for each word of the heap, which is set if the word lies in a young span and
// not in an old object. It exists only during a minor collection's trace.
//
// Filling a span's holes makes all of its pages dirty, although few of its old objects are written.
// The map shows which words of such a card to test, and tests each without finding its object.
#pragma once

#include "heap/heap.h"

// In a pause, once the young spans are known. False if the map would cost more than filtering
// `dirty_bytes` saves, or if memory has run out. Otherwise each young span must then be added.
bool young_map_begin(size_t dirty_bytes);
void young_map_add_span(size_t span);

// A word of bits for each card, or null.
const uint64_t *young_map_get(void);

// Before the young spans are swept.
void young_map_clear(void);
