// tine.h: the collection hook, and listing a type's objects.
#include "runtime/embedder.h"

// Guarded by the heap lock.
static struct {
  tine_collection_fn function;
  void *data;
  bool is_listening;
} hook;

static void notify_hook(const struct event *event) {
  bool is_collection = (event->kind == EVENT_PAUSE || event->kind == EVENT_CYCLE) &&
                       event->collection != COLLECTION_NONE;
  if (!is_collection || !hook.function) return;
  hook.function(&(tine_collection){.is_full = event_is_old_collection(event),
                                   .is_concurrent = event->kind == EVENT_CYCLE,
                                   .duration_ns = event->duration_ns,
                                   .before_bytes = event->before_bytes,
                                   .after_bytes = event->after_bytes},
                hook.data);
}

void tine_on_collection(tine_collection_fn function, void *data) {
  static struct event_listener listener = {.on_event = notify_hook};
  HOLD_HEAP_LOCK;
  if (!hook.is_listening) events_listen(&listener);
  hook = (typeof(hook)){function, data, true};
}

struct listing {
  const struct object_type *type;
  void **objects; // Null while counting.
  size_t count, max_count;
};

static void list_object(struct object object, void *context) {
  struct listing *listing = context;
  if (object_get_type(object) != listing->type || listing->count == listing->max_count) return;
  if (listing->objects) listing->objects[listing->count] = (void *)object.address;
  listing->count++;
}

// No collection may run between the two passes, or the second could miss survivors. It may still
// find a new object that another thread has put in a freed slot.
static void **list_survivors(const struct object_type *type) {
  struct listing listing = {.type = type, .max_count = SIZE_MAX};
  liveness_each_survivor(list_object, &listing);
  size_t size_bytes = (listing.count + 1) * sizeof(void *);
  scheduler_disable();
  listing =
      (struct listing){type, allocate(type_get_builtin(TYPE_WORDS), size_bytes), 0, listing.count};
  scheduler_enable();
  if (listing.objects)
    liveness_each_survivor(list_object, &listing);
  else
    allocate_record_failure(size_bytes);
  return listing.objects;
}

void **tine_list_objects(const tine_type *type) {
  // The slots that other threads have claimed for such a type cannot be told from its objects.
  if (type_from_public(type)->permanent) {
    report_error("%s is permanent, so its objects cannot be listed", tine_type_name(type));
    return nullptr;
  }
  if (!runtime_attach_thread()) return nullptr;
  stacks_clear_stale_words();
  lock_heap();
  void **objects = nullptr;
  if (scheduler_may_collect()) {
    scheduler_collect_full(CAUSE_REQUEST, false);
    objects = list_survivors(type_from_public(type));
  } else {
    report_error("objects cannot be listed while collection is disabled or under way");
  }
  unlock_heap();
  scheduler_run_deferred_work();
  return objects;
}
