#include "diagnostics/events.h"

struct event_totals event_totals;
static struct event_listener *listeners;

void events_listen(struct event_listener *listener) {
  listener->next = listeners;
  listeners = listener;
}

static void update_totals(const struct event *event) {
  struct event_totals *totals = &event_totals;
  if (event->kind == EVENT_FORKED) *totals = (struct event_totals){0};
  if (event->kind != EVENT_PAUSE) return;
  totals->young_collections += event->collection == COLLECTION_MINOR;
  totals->full_collections += event->collection == COLLECTION_UNSHARED ||
                              event->collection == COLLECTION_FULL || event->finished_cycle;
  totals->concurrent_collections += event->finished_cycle;
  totals->pauses++;
  totals->pause_total_ns += event->duration_ns;
  totals->pause_max_ns = max_size(totals->pause_max_ns, event->duration_ns);
  totals->promoted_bytes += event->promoted_bytes;
  totals->most_marker_threads =
      (unsigned)max_size(totals->most_marker_threads, event->marker_threads);
}

void events_emit(const struct event *event) {
  update_totals(event);
  for (struct event_listener *listener = listeners; listener; listener = listener->next)
    listener->on_event(event);
}
