#include "diagnostics/recorder.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/sandbox.h"
#include "support/settings.h"

static_assert((int)PHASE_COUNT == (int)RING_PHASES, "the ring's format lists the phases");

static struct {
  struct ring *ring;
  pid_t owner; // Other fork handlers may run, and collect, before ours.
  struct owned_file file;
  uint64_t start_ns;
  uint64_t counters_count, frequent_count, rare_count;
  uint64_t pause_counts[RING_PAUSE_BUCKETS];
} recorder;

struct ring *recorder_get_ring(void) {
  struct ring *ring = LOAD_ACQUIRE(recorder.ring);
  return ring && recorder.owner == getpid() ? ring : nullptr;
}

// The size is sealed, since a shorter file would fault the writer.
static int create_memory_file(void) {
  int descriptor = memfd_create(RING_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (descriptor < 0) return -1;
  if (fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 &&
      ftruncate(descriptor, sizeof(struct ring)) == 0 &&
      fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    return descriptor;
  file_close(descriptor);
  return -1;
}

// Needs only openat and write. Writing every byte now means that a full disk cannot fault the
// writer.
static int create_unnamed_file(const char *directory) {
  static const char zeros[4 * KIB];
  int descriptor = file_open(directory, O_TMPFILE | O_EXCL | O_RDWR, S_IRUSR | S_IWUSR);
  for (size_t rest = sizeof(struct ring), count; descriptor >= 0 && rest; rest -= count) {
    count = min_size(rest, sizeof zeros);
    if (file_write(descriptor, zeros, count)) continue;
    file_close(descriptor);
    return -1;
  }
  return descriptor;
}

static int create_file(void) {
  enum sandbox_level level = sandbox_get_level();
  struct rlimit limit; // Growing past it would raise SIGXFSZ.
  if (level == SANDBOX_TIGHTENED || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
      limit.rlim_cur < sizeof(struct ring))
    return -1;
  if (level == SANDBOX_NONE) return create_memory_file();
  int descriptor = create_unnamed_file("/dev/shm");
  return descriptor >= 0 ? descriptor : create_unnamed_file("/tmp");
}

// Takes the descriptor, which may be -1. The ring works without one, for readers that may use
// /proc/PID/mem.
static struct ring *map_file(int descriptor, struct ring *replaced_ring) {
  struct ring *ring =
      mmap(replaced_ring, sizeof *ring, PROT_READ | PROT_WRITE,
           MAP_SHARED | (replaced_ring ? MAP_FIXED : 0) | (descriptor < 0 ? MAP_ANONYMOUS : 0),
           descriptor, 0);
  if (ring == MAP_FAILED) {
    if (descriptor >= 0) file_close(descriptor);
    return nullptr;
  }
  madvise(ring, sizeof *ring, MADV_DONTFORK);
  owned_file_adopt(&recorder.file, descriptor);
  return ring;
}

void recorder_start(void) {
  if (recorder_get_ring()) return;
  recorder_detach();
  struct ring *ring = map_file(create_file(), nullptr);
  if (!ring) return;
  ring->version = RING_VERSION;
  memcpy(ring->magic, RING_MAGIC, sizeof ring->magic);
  recorder.owner = getpid();
  recorder.start_ns = clock_now_ns();
  STORE_RELEASE(recorder.ring, ring);
}

void recorder_detach(void) {
  if (recorder.file.descriptor && sandbox_get_level() != SANDBOX_TIGHTENED)
    owned_file_close(&recorder.file);
  recorder = (typeof(recorder)){0};
}

void recorder_stop(void) {
  struct ring *ring = recorder_get_ring();
  recorder_detach();
  // A signal handler may still be looking at it, so the addresses stay mapped.
  if (ring && mmap(ring, sizeof *ring, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    memset(ring->magic, 0, sizeof ring->magic);
}

void recorder_restore_descriptor(void) {
  struct ring *ring = recorder_get_ring();
  if (!ring || !recorder.file.descriptor || sandbox_get_level() == SANDBOX_TIGHTENED ||
      owned_file_get_descriptor(&recorder.file) >= 0)
    return;
  int descriptor = create_file();
  if (descriptor < 0) return;
  if (file_write(descriptor, ring, sizeof *ring))
    STORE_RELEASE(recorder.ring, map_file(descriptor, ring));
  else
    file_close(descriptor);
}

static enum ring_event_kind get_event_kind(const struct event *event) {
  if (event->kind != EVENT_PAUSE) return event->kind == EVENT_CYCLE ? RING_CYCLE : RING_RELEASE;
  if (event->finished_cycle) return RING_REMARK_PAUSE;
  static const enum ring_event_kind pauses[] = {[COLLECTION_MINOR] = RING_YOUNG_PAUSE,
                                                [COLLECTION_UNSHARED] = RING_UNSHARED_PAUSE,
                                                [COLLECTION_FULL] = RING_FULL_PAUSE,
                                                [COLLECTION_NONE] = RING_INSPECT_PAUSE};
  return pauses[event->collection];
}

static void write_event(struct ring *ring, const struct event *event,
                        const struct ring_counters *counters) {
  enum ring_event_kind kind = get_event_kind(event);
  struct ring_event *record =
      &ring->events[kind == RING_YOUNG_PAUSE || kind == RING_RELEASE
                        ? recorder.frequent_count++ % RING_FREQUENT_EVENTS
                        : RING_FREQUENT_EVENTS + recorder.rare_count++ % RING_RARE_EVENTS];
  *record = (struct ring_event){.sequence = recorder.frequent_count + recorder.rare_count,
                                .start_ns = event->start_ns,
                                .duration_ns = event->duration_ns,
                                .kind = kind,
                                .cause = event->cause,
                                .reason = event->reason,
                                .marker_threads = event->marker_threads,
                                .before_bytes = event->before_bytes,
                                .after_bytes = event->after_bytes,
                                .allocated_bytes = counters->allocated_bytes,
                                .promoted_bytes = counters->promoted_bytes,
                                .survivor_bytes = counters->survivor_bytes,
                                .tenured_bytes = counters->tenured_bytes,
                                .resident_bytes = counters->resident_bytes,
                                .hole_bytes = counters->hole_bytes};
  for (size_t phase = 0; phase < RING_PHASES; phase++)
    record->phase_us[phase] = min_size(event->phase_ns[phase] / MICROSECOND_NS, UINT32_MAX);
  record->checksum = checksum_compute_record(record, sizeof *record);
}

static void count_pause(uint64_t duration_ns) {
  unsigned bucket = 0;
  while (duration_ns > ring_get_bucket_limit_ns(bucket)) bucket++;
  recorder.pause_counts[bucket]++;
}

void recorder_write(const struct event *event, struct ring_counters *counters) {
  struct ring *ring = recorder_get_ring();
  if (!ring) return;
  if (event) write_event(ring, event, counters);
  if (event && event->kind == EVENT_PAUSE) count_pause(event->duration_ns);
  counters->sequence = ++recorder.counters_count;
  counters->start_ns = recorder.start_ns;
  counters->updated_ns = clock_now_ns();
  memcpy(counters->pause_counts, recorder.pause_counts, sizeof counters->pause_counts);
  counters->checksum = checksum_compute_record(counters, sizeof *counters);
  ring->counters[counters->sequence % 2] = *counters;
}

const char *recorder_describe_limitation(void) {
  if (!recorder_get_ring()) return settings.recorder ? "it could not be mapped" : "recorder is off";
  return recorder.file.descriptor ? nullptr : "it has no file, so readers need ptrace permission";
}
