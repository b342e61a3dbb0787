#include "cli/views/perfetto.h"

#include "cli/output/json.h"
#include "cli/process/flight_recorder/statistics.h"
#include "format/event_names.h"

enum { TRACK_PAUSES = 1, TRACK_CYCLES, TRACK_RELEASES };

// Takes `fields`.
static void write_event(const Trace *trace, const char *separator, const char *type,
                        const char *name, json_t *fields) {
  json_object_update_new(fields,
                         json_pack("{s:s, s:s, s:i}", "ph", type, "name", name, "pid", trace->pid));
  fputs(separator, trace->stream);
  json_dumpf(fields, trace->stream, JSON_COMPACT);
  json_decref(fields);
}

Trace perfetto_begin(FILE *stream, const Process *process) {
  static const char *const tracks[] = {[TRACK_PAUSES] = "Pauses",
                                       [TRACK_CYCLES] = "Concurrent cycles",
                                       [TRACK_RELEASES] = "Releases"};
  Trace trace = {.stream = stream, .pid = process->pid};
  write_event(&trace, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", "M", "process_name",
              json_pack("{s:{s:o}}", "args", "name", json_text(process->name)));
  for (int track = TRACK_PAUSES; track <= TRACK_RELEASES; track++)
    write_event(&trace, ",\n", "M", "thread_name",
                json_pack("{s:i, s:{s:s}}", "tid", track, "args", "name", tracks[track]));
  return trace;
}

static void write_slice(const Trace *trace, int track, const char *name, uint64_t start_us,
                        uint64_t end_us, json_t *arguments) {
  write_event(trace, ",\n", "X", name,
              json_pack("{s:s, s:i, s:o, s:o, s:o*}", "cat", "gc", "tid", track, "ts",
                        json_count(start_us), "dur",
                        json_count(saturating_subtract(end_us, start_us)), "args", arguments));
}

// Times are cut to whole microseconds, since fractions could round a phase past its pause.
static void write_slices(const Trace *trace, const struct ring_event *event, uint64_t end_us) {
  uint64_t start_us = event->start_ns / MICROSECOND_NS;
  int track = event->kind == RING_CYCLE     ? TRACK_CYCLES
              : event->kind == RING_RELEASE ? TRACK_RELEASES
                                            : TRACK_PAUSES;
  write_slice(trace, track, event_get_name(event), start_us, end_us,
              json_pack("{s:s*, s:s*, s:o, s:o}", "cause",
                        track == TRACK_RELEASES ? nullptr : cause_get_name(event->cause), "reason",
                        reason_get_name(event->reason), "before_bytes",
                        json_count(event->before_bytes), "after_bytes",
                        json_count(event->after_bytes)));
  for (unsigned phase = 0; track == TRACK_PAUSES && phase < RING_PHASES; phase++) {
    uint64_t phase_end_us = MIN(start_us + event->phase_us[phase], end_us);
    if (phase_end_us > start_us)
      write_slice(trace, track, phase_get_name(phase), start_us, phase_end_us, nullptr);
    start_us = phase_end_us;
  }
}

static void write_counter(const Trace *trace, const char *name, uint64_t time_us, json_t *values) {
  write_event(trace, ",\n", "C", name,
              json_pack("{s:o, s:o}", "ts", json_count(time_us), "args", values));
}

// A rate holds from the event before.
static void write_counters(const Trace *trace, const struct ring_event *event, uint64_t end_us) {
  bool is_release = event->kind == RING_RELEASE;
  write_counter(trace, "Heap bytes", end_us,
                json_pack("{s:o*, s:o, s:o, s:o, s:o}", "used",
                          is_release ? nullptr : json_count(event->after_bytes), "resident",
                          json_count(event->resident_bytes), "survivor",
                          json_count(event->survivor_bytes), "tenured",
                          json_count(event->tenured_bytes), "fragmented",
                          json_count(event->hole_bytes)));
  const struct ring_event *last = &trace->last;
  uint64_t last_end_us = (last->start_ns + last->duration_ns) / MICROSECOND_NS;
  if (!last->sequence || end_us <= last_end_us) return;
  uint64_t elapsed_ns = (end_us - last_end_us) * MICROSECOND_NS;
  uint64_t allocation_rate =
      compute_bytes_per_s(event->allocated_bytes, last->allocated_bytes, elapsed_ns);
  uint64_t promotion_rate =
      compute_bytes_per_s(event->promoted_bytes, last->promoted_bytes, elapsed_ns);
  write_counter(trace, "Bytes a second", last_end_us,
                json_pack("{s:o, s:o}", "allocated", json_count(allocation_rate), "promoted",
                          json_count(promotion_rate)));
}

void perfetto_add(Trace *trace, const RingSnapshot *snapshot) {
  if (trace->ring_start_ns != snapshot->counters.start_ns) trace->last = (struct ring_event){};
  trace->ring_start_ns = snapshot->counters.start_ns;
  for (guint i = 0; i < snapshot->events->len; i++) {
    const struct ring_event *event = &g_array_index(snapshot->events, struct ring_event, i);
    if (event->sequence <= trace->last.sequence) continue;
    uint64_t end_us = (event->start_ns + event->duration_ns) / MICROSECOND_NS;
    write_slices(trace, event, end_us);
    write_counters(trace, event, end_us);
    trace->last = *event;
  }
}

void perfetto_end(const Trace *trace) {
  fputs("\n]}\n", trace->stream);
}
