// The heap's part of a dump: types, spans, roots, references and samples.
#include "diagnostics/dump.h"

#include <errno.h>

#include "collector/concurrent.h"
#include "collector/pause.h"
#include "diagnostics/dump_classes.h"
#include "diagnostics/dump_marking.h"
#include "diagnostics/dump_process.h"
#include "diagnostics/events.h"
#include "diagnostics/sampling.h"
#include "heap/mixed_spans.h"
#include "mutator/embedder_hooks.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "weak/weak_maps.h"

// It lies below the part of the stack that is scanned, so its addresses are no roots.
struct writer {
  tine_visitor visitor;
  struct dump_stream stream;
  enum side_bitmap members; // The objects that the dump holds.
  bool with_contents;
  const struct interior_rule *interior;
  struct range holder; // Locations count from its start.
  uintptr_t previous;  // Each target is written as its distance from the one before.
  bool in_root;
};

static inline void write_reference(tine_visitor *visitor, uintptr_t word, uintptr_t *) {
  struct writer *writer = (struct writer *)visitor;
  struct object object = dump_find_slot(word, writer->interior);
  uintptr_t target = object.address;
  if (!target || !object_has(object, writer->members)) return;
  dump_number(&writer->stream,
              range_contains(writer->holder, visitor->source)
                  ? DUMP_LOCATION_FIRST_WORD + (visitor->source - writer->holder.start) / WORD_BYTES
                  : DUMP_LOCATION_UNKNOWN);
  dump_signed(&writer->stream, (int64_t)(target - writer->previous) / DUMP_ALIGNMENT);
  writer->previous = target;
  visitor->source = 0;
}

static void write_types(struct dump_stream *stream) {
  for (const struct object_type *type = types.newest; type; type = type->next) {
    dump_number(stream, type->id + 1);
    dump_number(stream, type->is_host ? DUMP_TYPE_MIXED : type->ambiguous ? DUMP_TYPE_BY_SIZE : 0);
    dump_text(stream, type->name);
  }
  dump_number(stream, DUMP_LIST_END);
}

static void write_type_id(struct object object, void *stream) {
  dump_number(stream, object_get_type(object)->id + 1);
}

static void write_spans(struct writer *writer) {
  struct dump_stream *stream = &writer->stream;
  size_t page_bytes = mapping_get_page_bytes();
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    const struct span *state = &heap.spans[span];
    size_t size_bytes = (size_t)state->block_count * BLOCK_BYTES, released_bytes = 0;
    for (size_t block = span; state->has_decommitted_pages && block < span + state->block_count;
         block++)
      released_bytes += count_bits(heap.decommitted_pages[block]) * page_bytes;
    dump_number(stream, block_get_address(span));
    dump_number(stream, size_bytes);
    dump_number(stream, min_size(released_bytes, size_bytes));
    dump_number(stream, span_get_type(span)->id + 1);
    dump_number(stream, heap.infos[span].slot_bytes);
    dump_number(stream, state->slot_count);
    dump_number(stream, bits_count(span_get_bitmap(BITMAP_ALLOCATED, span), 0, state->slot_count));
    dump_raw(stream, span_get_bitmap(writer->members, span), divide_up(state->slot_count, 8));
    if (span_get_type(span)->is_host)
      span_each_object(span, writer->members, write_type_id, stream);
  }
  dump_number(stream, DUMP_LIST_END);
}

static void begin_root(struct writer *writer, enum dump_root_kind kind, const char *name,
                       const struct thread *thread) {
  if (writer->in_root) dump_number(&writer->stream, DUMP_LIST_END);
  writer->in_root = true;
  writer->interior = &any_interior;
  writer->holder = (struct range){1, 1};
  writer->previous = writer->visitor.source = 0;
  dump_number(&writer->stream, kind + 1);
  dump_text(&writer->stream, name);
  dump_thread(&writer->stream, thread ? thread->id : 0);
}

static void begin_source(tine_visitor *visitor, const struct root_source *source) {
  static const enum dump_root_kind kinds[] = {
      [ROOT_STATIC] = DUMP_ROOT_VARIABLES,    [ROOT_REGISTERED] = DUMP_ROOT_VARIABLES,
      [ROOT_TRACER] = DUMP_ROOT_EXACT,        [ROOT_CLIENT] = DUMP_ROOT_STACK,
      [ROOT_COLLECTOR] = DUMP_ROOT_COLLECTOR, [ROOT_THREAD_LOCAL] = DUMP_ROOT_THREAD_LOCAL,
      [ROOT_STACK] = DUMP_ROOT_STACK};
  struct writer *writer = (struct writer *)visitor;
  begin_root(writer, kinds[source->kind], source->name, source->thread);
  writer->interior = source->interior;
  bool is_pushed_range = source->kind == ROOT_CLIENT && source->interior == &heap_interior;
  if (kinds[source->kind] == DUMP_ROOT_VARIABLES || is_pushed_range)
    writer->holder = (struct range){0, UINTPTR_MAX};
}

static void write_permanent(struct object object, void *writer) {
  write_reference(writer, object.address, nullptr);
}

static void write_weak_map_value(struct ephemeron entry, void *writer) {
  write_reference(writer, entry.value, nullptr);
}

static void write_roots(struct writer *writer) {
  roots_visit(&writer->visitor, begin_source, false);
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (!span_get_type(span)->permanent) continue;
    begin_root(writer, DUMP_ROOT_PERMANENT, span_get_type(span)->name, nullptr);
    span_each_object(span, writer->members, write_permanent, writer);
  }
  begin_root(writer, DUMP_ROOT_WEAK_MAPS, "values of weak maps", nullptr);
  weak_maps_each_entry(write_weak_map_value, writer);
  dump_number(&writer->stream, DUMP_LIST_END); // Of the last root,
  dump_number(&writer->stream, DUMP_LIST_END); // and of them all.
}

static void write_object(struct object object, void *context) {
  struct writer *writer = context;
  if (writer->with_contents) dump_raw(&writer->stream, (void *)object.address, object.size_bytes);
  writer->holder = (struct range){object.address, object.address + object.size_bytes};
  writer->previous = object.address;
  writer->visitor.source = 0;
  dump_visit(object, &writer->visitor, write_reference);
  dump_number(&writer->stream, DUMP_LIST_END);
}

struct job {
  int descriptor;
  enum dump_reason reason;
  bool with_contents;
  int error;
};

// The runtime that has classes defines no type that could be mixed.
static uint32_t choose_version(void) {
  if (embedder.describe_object) return DUMP_VERSION_WITH_CLASSES;
  return mixed_spans_exist() ? DUMP_VERSION_WITH_MIXED_SPANS : DUMP_VERSION;
}

static void write_all(struct job *job, enum side_bitmap members) {
  struct writer writer = {.visitor = {.reference = write_reference},
                          .members = members,
                          .with_contents = job->with_contents};
  dump_stream_begin(&writer.stream, job->descriptor, choose_version(),
                    job->with_contents ? DUMP_HAS_CONTENTS : 0);
  dump_process(&writer.stream, job->reason);
  write_types(&writer.stream);
  write_spans(&writer);
  write_roots(&writer);
  writer.interior = &heap_interior;
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span)
    if (!writer.stream.error) span_each_object(span, members, write_object, &writer);
  sampling_dump(&writer.stream, members);
  if (embedder.describe_object) dump_classes(&writer.stream, members);
  dump_stream_end(&writer.stream);
  job->error = writer.stream.error;
}

static void run_dump(struct pause *pause) {
  struct job *job = pause->context;
  if (dump_mark_reachable())
    write_all(job, BITMAP_SCRATCH);
  else if (job->reason == DUMP_ON_OUT_OF_MEMORY && concurrent_get_phase() != CYCLE_SWEEPING)
    write_all(job, BITMAP_ALLOCATED); // A collection has just left little else.
  else
    job->error = ENOMEM;
  heap_clear_bitmap(BITMAP_SCRATCH);
  pause_end_phase(pause, PHASE_MARK);
}

static void emit_event(struct pause *pause) {
  events_emit(&pause->event);
}

int dump_to_descriptor(int descriptor, enum dump_reason reason, bool with_contents) {
  if (pause_is_running()) return EBUSY;
  if (!dump_stream_reserve()) return ENOMEM;
  // A cooperative pause does not list the modules, and the dump needs them for symbols.
  if (embedder.is_cooperative) modules_run_with_loader_locked(nullptr, nullptr);
  struct job job = {descriptor, reason, with_contents, 0};
  if (embedder.before_dump) embedder.before_dump();
  pause_run(&(struct pause){.work = run_dump,
                            .on_resumed = emit_event,
                            .context = &job,
                            .event = {.collection = COLLECTION_NONE, .cause = CAUSE_REQUEST}});
  if (embedder.after_dump) embedder.after_dump();
  return job.error;
}
