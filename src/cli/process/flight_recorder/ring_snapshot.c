#include "cli/process/flight_recorder/ring_snapshot.h"

#include "cli/support/error.h"

// The writer may overtake a preempted reader, but each time it tears only one record.
enum { MAX_TORN_EVENTS = 8 };

static bool fail_damaged(GError **error, const char *part) {
  return fail(error, "the flight recorder is damaged: its %s fail their checksums", part);
}

bool ring_parse_counters(const void *bytes, size_t size_bytes, struct ring_counters *counters,
                         GError **error) {
  if (size_bytes < offsetof(struct ring, events))
    return fail(error, "the flight recorder is cut short");
  if (memcmp(bytes, RING_MAGIC, strlen(RING_MAGIC)) != 0)
    return fail(error, "the flight recorder is damaged: its header is wrong");
  uint32_t version;
  memcpy(&version, (const char *)bytes + offsetof(struct ring, version), sizeof version);
  if (version != RING_VERSION)
    return fail(error, "the flight recorder has format %u, but this tine reads format %d", version,
                RING_VERSION);
  struct ring_counters copies[2];
  memcpy(copies, (const char *)bytes + offsetof(struct ring, counters), sizeof copies);
  *counters = (struct ring_counters){0};
  for (const struct ring_counters *copy = copies; copy < copies + G_N_ELEMENTS(copies); copy++)
    if (copy->sequence > counters->sequence &&
        copy->checksum == checksum_compute_record(copy, sizeof *copy))
      *counters = *copy;
  return counters->sequence || fail_damaged(error, "counters");
}

static int compare_sequences(const void *left, const void *right) {
  uint64_t first = ((const struct ring_event *)left)->sequence;
  uint64_t second = ((const struct ring_event *)right)->sequence;
  return (first > second) - (first < second);
}

RingSnapshot *ring_snapshot_parse(const void *bytes, size_t size_bytes, GError **error) {
  g_autoptr(RingSnapshot) snapshot = g_new0(RingSnapshot, 1);
  snapshot->events = g_array_new(FALSE, FALSE, sizeof(struct ring_event));
  if (!ring_parse_counters(bytes, size_bytes, &snapshot->counters, error)) return nullptr;
  if (size_bytes < sizeof(struct ring)) {
    fail(error, "the flight recorder is cut short");
    return nullptr;
  }
  size_t torn_count = 0;
  for (size_t i = 0; i < RING_EVENTS; i++) {
    struct ring_event event;
    memcpy(&event, (const char *)bytes + offsetof(struct ring, events) + i * sizeof event,
           sizeof event);
    if (event.checksum == checksum_compute_record(&event, sizeof event) &&
        event.kind < RING_EVENT_KINDS)
      g_array_append_val(snapshot->events, event);
    else
      torn_count += event.sequence != 0;
  }
  if (torn_count > MAX_TORN_EVENTS) {
    fail_damaged(error, "events");
    return nullptr;
  }
  g_array_sort(snapshot->events, compare_sequences);
  return g_steal_pointer(&snapshot);
}

void ring_snapshot_free(RingSnapshot *snapshot) {
  if (!snapshot) return;
  g_array_unref(snapshot->events);
  g_free(snapshot);
}

double counters_get_fragmentation(const struct ring_counters *counters) {
  double holes = (double)counters->hole_bytes;
  return counters->hole_bytes ? holes / (holes + (double)counters->used_bytes) : 0;
}

uint64_t counters_get_pause_quantile_ns(const struct ring_counters *counters, double fraction) {
  double total = 0, seen = 0;
  for (unsigned bucket = 0; bucket < RING_PAUSE_BUCKETS; bucket++)
    total += (double)counters->pause_counts[bucket];
  for (unsigned bucket = 0; bucket < RING_PAUSE_BUCKETS && total > 0; bucket++) {
    seen += (double)counters->pause_counts[bucket];
    if (seen >= fraction * total)
      return MIN(ring_get_bucket_limit_ns(bucket), counters->pause_max_ns);
  }
  return 0;
}
