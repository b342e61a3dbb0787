// A graph of heap objects of every kind, beside a description of it that the collector cannot see.
//
// Each thread has a model of its own. They share the types, one weak map and the string pool.
#pragma once

#include "support.h"

enum { EDGES = 3, ROOTS = 96, WEAK_CELLS = 96, MAX_IDS = 1 << 18 };

enum kind {
  KIND_PLAIN,
  KIND_TAGGED, // An array, whose edges carry a tag.
  KIND_TRACED,
  KIND_NO_BARRIER,
  KIND_IMMOVABLE,
  KIND_UNTYPED,
  KIND_COUNT
};

// What is known of an object. Id 0 stands for NULL.
struct record {
  uint32_t edges[EDGES], map_value;
  uint32_t hash;
  uint8_t kind;
  bool hashed, has_name, has_finalizer, freed;
  atomic_bool finalized;
  uint32_t seen_in; // The last verification that reached it.
};

struct item {
  struct record *record;
  const tine_string *name;
  uintptr_t edges[EDGES];
};

enum root_style { ROOT_HANDLE, ROOT_SLOT, ROOT_PIN, ROOT_RANGE, ROOT_STYLES };

struct model {
  uint64_t random;
  uint32_t id_count, verification_count;
  struct root {
    uint32_t id;
    tine_handle *handle;
    struct item *address;
  } roots[ROOTS];
  struct weak_cell {
    uint32_t id;
    bool soft;
    tine_handle *reference;
  } weak_cells[WEAK_CELLS];
  tine_handle *queue;
  struct record records[MAX_IDS];
};

extern tine_weak_map *model_map;

// With many types, most objects are in mixed spans.
void model_start(bool has_many_types);
struct model *model_new(uint64_t seed);

// Drops every reference.
void model_drop(struct model *model);

struct item *model_new_item(struct model *model);
uint32_t model_get_id(const struct model *model, const struct item *item);
void model_set_name(struct model *model, struct item *item);

// Every read checks the object that it finds against the description.
struct item *model_check(const struct model *model, struct item *item, uint32_t id);
struct item *model_get_root(const struct model *model, size_t index);
struct item *model_get_edge(const struct model *model, const struct item *item, size_t edge);
struct item *model_get_map_value(const struct model *model, const struct item *item);
struct item *model_get_weak_target(const struct model *model, size_t index);

void model_set_root(struct model *model, size_t index, struct item *item);
void model_set_edge(struct model *model, struct item *item, size_t edge, struct item *target);

// Checks all that can be reached, and that no weak reference to any of it has been cleared.
void model_verify(struct model *model);
