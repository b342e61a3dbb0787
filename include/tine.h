/* tine: a garbage collector for programs that run long and fork.
 *
 *   struct node { struct node *next; long value; };
 *
 *   const tine_type *node_type = TINE_STRUCT(struct node, next);
 *   struct node *node = (struct node *)tine_new(node_type);
 *   TINE_WRITE(node->next, tine_new(node_type));
 *
 * There is nothing to initialise. An object lives while it can be reached from a C variable (local,
 * global or thread-local), from a thread's argument or result, from a registered root or from a
 * live object. A pointer to any byte of an object counts. Memory from malloc is not scanned. Every
 * function is safe to call from any thread, but not from a signal handler.
 *
 * Two things are outside this header's reach. The compiler may drop a variable after its last use:
 * see TINE_KEEP_ALIVE. And a thread that other code started is unknown until it calls tine: see
 * "Threads".
 *
 * A function that fails returns NULL or false, and tine_error() then says why.
 */
#ifndef TINE_H
#define TINE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Errors and options ---------------------------------------------------------------------- */

/* Why the calling thread's last failed call failed. */
const char *tine_error(void);

/* Sets an option, as in tine_set_option("max-heap", "512m"). A TINE_* variable (TINE_MAX_HEAP) sets
 * the value that the program starts with. */
bool tine_set_option(const char *name, const char *value);

/* Writes an option's value into `value`, cut to `capacity` bytes. */
bool tine_get_option(const char *name, char *value, size_t capacity);

/* ---- Untyped objects -------------------------------------------------------------------------
 * These never move, need no write barrier, and are aligned to 16 bytes. */

/* Zeroed memory in which any aligned word may be a pointer. */
void *tine_malloc(size_t size_bytes) __attribute__((malloc, alloc_size(1)));

/* Memory that holds no pointers. It is not zeroed. */
void *tine_malloc_data(size_t size_bytes) __attribute__((malloc, alloc_size(1)));

/* Resizes an untyped object or an array, and frees the old one if it needs a new address. On
 * failure the old object is untouched. */
void *tine_realloc(void *object, size_t size_bytes);

/* Frees any object, and cancels its finalizer. This is optional, and no pointer to the object may
 * be used afterwards. Memory that a weak reference or weak map may know waits for a collection. */
void tine_free(void *object);

/* The start of the object that `address` points into, or NULL. */
void *tine_object_start(const void *address);

/* The usable size of an object, which may be more than was asked for. */
size_t tine_object_size(const void *object);

/* Called when an allocation fails even after a full compacting collection. What it returns is the
 * allocation's result. It may drop data and allocate again, or leave by longjmp. */
typedef void *(*tine_out_of_memory_fn)(size_t size_bytes);
void tine_on_out_of_memory(tine_out_of_memory_fn handler);

/* ---- Types -----------------------------------------------------------------------------------
 * Typed objects are traced exactly. Every reference stored in one goes through the write barrier.
 *
 * Objects of a TINE_TYPE_MOVABLE type are compacted, except while a C variable or an untyped object
 * points into them. An optimising compiler may replace `items[i - low]` by an address outside the
 * object, which pins nothing. So the rule for a movable type is: after a loop or other code that
 * computes addresses in an object from a variable index, put TINE_KEEP_ALIVE(object). */

typedef struct tine_type tine_type;
typedef struct tine_visitor tine_visitor;

/* Reports each reference that `object` holds to the visitor. It runs while the program is stopped,
 * on any thread and several at once, so it must not allocate, lock or call other tine functions.
 * It may meet an object that is still all zeros. */
typedef void (*tine_trace_fn)(void *object, tine_visitor *visitor, void *context);

/* The reference in `*slot`, which is updated if its target moves. */
void tine_visit(tine_visitor *visitor, void *slot);
/* A reference that cannot be updated, so its target stays where it is. */
void tine_visit_pinned(tine_visitor *visitor, const void *target);
/* Words that may or may not be references. Their targets stay where they are. */
void tine_visit_range(tine_visitor *visitor, const void *start, size_t size_bytes);

/* A slot holds a reference when (word & tag_mask) == reference_tag, and its target is then
 * word & ~strip_mask. All zeros mean plain pointers. */
typedef struct tine_tagging {
  uintptr_t tag_mask;
  uintptr_t reference_tag;
  uintptr_t strip_mask;
} tine_tagging;

enum tine_type_flags {
  TINE_TYPE_IMMOVABLE = 0,  /* The default: its objects never move. */
  TINE_TYPE_PERMANENT = 2,  /* They never move or die, and keep their targets alive. */
  TINE_TYPE_NO_BARRIER = 4, /* Stores into them need no barrier; young collections cost more. */
  TINE_TYPE_UNZEROED = 8,   /* They are not zeroed. Only for types without references. */
  TINE_TYPE_MOVABLE = 16    /* They may move, under the rule above. */
};

/* An object is a fixed part, followed by any number of elements if element_bytes is not zero.
 * Either list the offsets of its references, or give a trace function. Leave the rest zero. */
typedef struct tine_layout {
  const char *name;
  size_t size_bytes;
  const size_t *references;
  size_t reference_count;
  size_t element_bytes;
  const size_t *element_references;
  size_t element_reference_count;
  tine_tagging tagging;
  tine_trace_fn trace;
  /* Called on each dead object before its memory is reused, under the same rules as `trace`. The
   * objects that it refers to may be gone already. */
  void (*on_death)(void *object, void *context);
  void *context;
  unsigned flags;
  /* For the heap verifier's reports: the names of `references`, in order, as in "left, right". */
  const char *reference_names;
} tine_layout;

/* Copies the layout. Types last as long as the process. */
const tine_type *tine_define_type(const tine_layout *layout);

/* Defines the type of a struct from the names of its reference fields (up to 12). */
#define TINE_STRUCT(...) TINE_STRUCT_(0, #__VA_ARGS__, TINE_COUNT_(__VA_ARGS__), __VA_ARGS__, ~)

/* The same, with TINE_TYPE_MOVABLE. */
#define TINE_MOVABLE_STRUCT(...)                                                                   \
  TINE_STRUCT_(TINE_TYPE_MOVABLE, #__VA_ARGS__, TINE_COUNT_(__VA_ARGS__), __VA_ARGS__, ~)

/* Keeps the object that `pointer` points into alive, unfinalized and unmoved up to this statement.
 * Use it after code that works through a derived address, or on a resource that the object's
 * finalizer releases. It emits no instruction. */
#define TINE_KEEP_ALIVE(pointer) tine_keep_alive(pointer)
static inline void tine_keep_alive(const volatile void *pointer);

const char *tine_type_name(const tine_type *type);

/* The type of the object that `address` points into, or NULL. */
const tine_type *tine_type_of(const void *address);

/* A zeroed object, aligned to 16 bytes if the type's size is a multiple of 16, and otherwise 8. */
static inline void *tine_new(const tine_type *type);

/* A zeroed object with `count` elements, aligned to 16 bytes. */
static inline void *tine_new_array(const tine_type *type, size_t count);

/* ---- The write barrier ----------------------------------------------------------------------- */

/* Stores a pointer or a tagged word in a field of a heap object. Storing NULL or a value that is no
 * reference needs no barrier. */
#define TINE_WRITE(field, value)                                                                   \
  __extension__({                                                                                  \
    __typeof__(field) tine_value_ = (__typeof__(field))(value);                                    \
    tine_write(&(field), (uintptr_t)tine_value_);                                                  \
  })

static inline void tine_write(void *slot, uintptr_t value);

/* TINE_WRITE for constructors: the field may be any scalar, inside the heap or outside it. */
#define TINE_INIT(field, value)                                                                    \
  __extension__({                                                                                  \
    __typeof__(field) tine_initial_ = (__typeof__(field))(value);                                  \
    tine_initialize_(&(field), &tine_initial_, sizeof tine_initial_);                              \
  })

/* The barrier for a reference that `object`'s trace function finds outside the object. */
static inline void tine_write_external(const void *object, void *slot, uintptr_t value);

/* memmove for memory that holds references, into a heap object. */
void tine_copy(void *destination, const void *source, size_t size_bytes);

/* The barrier that names only the parent: call it after plain stores into `object`, while the
 * stored values are still held in local variables or otherwise reachable. */
void tine_written(const void *object);

/* ---- Roots ----------------------------------------------------------------------------------- */

/* Scans a range outside the heap, such as memory from malloc, as it does C variables. */
bool tine_add_roots(const void *start, size_t size_bytes);

/* Removes every range that lies wholly inside this one. */
void tine_remove_roots(const void *start, size_t size_bytes);

/* Calls `trace` with a null object in each collection, to report exact roots such as an
 * interpreter's value stack. */
bool tine_add_root_tracer(const char *name, tine_trace_fn trace, void *context);
void tine_remove_root_tracer(tine_trace_fn trace, void *context);

/* An exact root: a pointer outside the heap that needs no barrier, and that follows its target if
 * that moves. Every collection reads every such slot. */
bool tine_add_root_slot(void *slot);
void tine_remove_root_slot(void *slot);

/* A handle keeps its target alive, and follows it, until the handle is freed. The handle's own
 * address never changes and may be kept anywhere. Young collections skip unchanged handles. */
typedef struct tine_handle tine_handle;
tine_handle *tine_new_handle(void *target);
static inline void *tine_handle_get(const tine_handle *handle);
static inline void tine_handle_set(tine_handle *handle, void *target);
void tine_free_handle(tine_handle *handle);

/* Keeps an object alive and at its address, until it has been unpinned as many times. */
bool tine_pin(const void *object);
bool tine_unpin(const void *object);

/* A hash of the object's identity, which stays the same when the object moves. */
uint32_t tine_identity_hash(const void *object);

/* ---- Coroutines ------------------------------------------------------------------------------ */

/* Scans a coroutine's stack, which lies outside the heap, until it is removed. */
typedef struct tine_stack tine_stack;
tine_stack *tine_add_stack(void *start, size_t size_bytes);
void tine_remove_stack(tine_stack *stack);

/* Calls `switch_away`, which switches to another stack (as by swapcontext) and returns when it is
 * resumed. `from` is the stack being left, or NULL for the thread's own. Meanwhile the caller's
 * registers count as roots, and only the callers' part of `from` is scanned. */
void tine_switch_stack(tine_stack *from, void (*switch_away)(void *), void *argument);

/* ---- Threads ---------------------------------------------------------------------------------
 * tine scans the threads that are attached. In a file that includes this header, pthread_create and
 * thrd_create attach the new thread, and keep its argument and its result alive. Any other thread,
 * such as a std::thread, is attached by its first call that returns an object. Threads detach when
 * they end.
 *
 * Pauses stop attached threads with a signal that libc reserves, so the program cannot block, reset
 * or consume it. It can make a system call fail with EINTR. */

/* Attaches the calling thread. One that other code started needs this before it reads a reference
 * from a variable or from an object. */
bool tine_attach_thread(void);
void tine_detach_thread(void);

int tine_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                        void *(*function)(void *), void *argument);
int tine_pthread_join(pthread_t thread, void **result);
int tine_pthread_detach(pthread_t thread);
void tine_pthread_exit(void *result) __attribute__((noreturn));
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): threads.h redeclares it. */
int tine_thrd_create(pthread_t *thread, int (*function)(void *), void *argument);

/* Define TINE_NO_THREAD_WRAPPERS before including this header to get libc's own functions. */
#if !defined(TINE_NO_THREAD_WRAPPERS) && !defined(pthread_create)
#define pthread_create tine_pthread_create
#define pthread_join tine_pthread_join
#define pthread_detach tine_pthread_detach
#define pthread_exit tine_pthread_exit
#define thrd_create tine_thrd_create
#endif

/* Runs `function` without being stopped by pauses. It may use the data of objects that its callers
 * hold, but must not allocate, or read or write references. */
void *tine_blocking(void *(*function)(void *), void *argument);

/* Inside tine_blocking, runs `function` as an ordinary part of the program again. */
void *tine_unblocked(void *(*function)(void *), void *argument);

/* ---- Finalizers and weak links --------------------------------------------------------------- */

/* Calls `finalizer` once, some time after `object` becomes unreachable, outside any pause, from a
 * later allocation or collection call. `data` is kept alive until then. NULL removes it.
 * A finalizer may allocate, and may exit by longjmp. One that runs through several collections may
 * have other finalizers called from its allocations. */
typedef void (*tine_finalizer_fn)(void *object, void *data);
bool tine_set_finalizer(void *object, tine_finalizer_fn finalizer, void *data);

/* With `manual` set, finalizers wait for tine_run_finalizers. */
void tine_set_manual_finalizers(bool manual);

/* While a notifier is set, finalizers wait for tine_run_finalizers, and the notifier is called once
 * after each collection that makes some due. It runs inside an allocation or collection call, on
 * any thread, so it should only set a flag or wake a thread. NULL removes it. */
typedef void (*tine_finalizers_due_fn)(void *data);
void tine_on_finalizers_due(tine_finalizers_due_fn notifier, void *data);

/* Runs the finalizers that are due, and returns how many. */
size_t tine_run_finalizers(void);

/* Sets `*link` to NULL when `target` becomes unreachable. The link must lie where tine sees no
 * reference, such as in memory from malloc or tine_malloc_data. Neither it nor its target moves. */
bool tine_add_weak_link(void **link, const void *target);
void tine_remove_weak_link(void **link);

/* ---- Weak and soft references ----------------------------------------------------------------
 * References, queues, maps and strings are heap objects. References and queues may move.
 * A target, key or value may have tag bits that leave it pointing into its object. Any word that
 * does not point into the heap is kept as it is, and never dies. */

typedef struct tine_weak tine_weak;
typedef struct tine_queue tine_queue;

/* A weak reference is cleared when its target is unreachable, before the target's finalizer runs.
 * It is then added to `queue`, if it has one and is reachable itself. It keeps `data` alive. */
tine_weak *tine_new_weak(void *target, tine_queue *queue, void *data);

/* A soft reference also keeps its target alive until memory is short. The least recently read are
 * cleared first, and all of them before an allocation fails. */
tine_weak *tine_new_soft(void *target, tine_queue *queue, void *data);

/* The target, or NULL once the reference is cleared. */
void *tine_weak_get(tine_weak *reference);
void *tine_weak_data(const tine_weak *reference);

tine_queue *tine_new_queue(void);

/* Removes the reference that has been in the queue longest. NULL if there is none. */
tine_weak *tine_queue_poll(tine_queue *queue);

/* ---- Weak maps -------------------------------------------------------------------------------
 * Keys are compared by identity. An entry keeps its value alive while both the map and the key are
 * reachable in some other way, so a value may refer to its own key. */

typedef struct tine_weak_map tine_weak_map;
tine_weak_map *tine_new_weak_map(void);
bool tine_weak_map_set(tine_weak_map *map, const void *key, void *value);

/* The key's value, or NULL if it has none. */
void *tine_weak_map_get(const tine_weak_map *map, const void *key);

/* Each returns whether the key had an entry. */
bool tine_weak_map_has(const tine_weak_map *map, const void *key);
bool tine_weak_map_remove(tine_weak_map *map, const void *key);

/* Includes entries whose keys have died since the last collection. */
size_t tine_weak_map_count(const tine_weak_map *map);

/* ---- The string pool ------------------------------------------------------------------------- */

/* The flexible array member is an extension in C++. Clang accepts it only with the outer marker. */
__extension__ typedef struct tine_string {
  uint32_t length;
  uint32_t hash;              /* Of the bytes. It differs from one run to the next. */
  __extension__ char bytes[]; /* Followed by a zero byte. */
} tine_string;

/* The one string with these bytes (up to 4 GiB). The pool does not keep it alive. */
const tine_string *tine_intern(const void *bytes, size_t length);

/* The same, but NULL if the pool has no such string. A lookup takes no lock and writes nothing. */
const tine_string *tine_find_interned(const void *bytes, size_t length);

/* ---- Collecting ------------------------------------------------------------------------------ */

/* Collects the whole heap, including what a worker inherited. */
void tine_collect(void);

/* Collects young objects only. */
void tine_collect_young(void);

/* Collects the whole heap, moves objects out of sparse blocks, and returns all free pages. */
void tine_compact(void);

/* Collects, compacts, and decommits free pages, so the heap stays shared. Call it before forking
 * workers. */
void tine_prefork(void);

/* Does the collecting and releasing that allocation would have triggered. Call it periodically
 * while the program allocates nothing. It costs a clock read when there is nothing to do. */
void tine_idle(void);

/* Suspends and resumes collection. Calls nest. */
void tine_disable(void);
void tine_enable(void);

/* Reports memory that objects acquired (positive) or released (negative) outside the heap. Growth
 * counts toward the next collection. */
void tine_report_external(ptrdiff_t change_bytes);

/* ---- Statistics ------------------------------------------------------------------------------ */

typedef struct tine_stats {
  uint64_t young_collections;
  uint64_t full_collections;
  uint64_t concurrent_collections; /* The part of full_collections that marked concurrently. */
  uint64_t pauses;
  uint64_t pause_total_ns;
  uint64_t pause_max_ns;
  uint64_t allocated_bytes; /* Since the program started, as are the next two. */
  uint64_t promoted_bytes;
  uint64_t released_bytes;
  uint64_t live_bytes; /* Found by the last full collection. */
  uint64_t eden_bytes;
  uint64_t survivor_bytes;
  uint64_t tenured_bytes;
  uint64_t permanent_bytes;
  uint64_t external_bytes;
  uint64_t block_bytes;    /* In blocks that hold at least one object. */
  uint64_t resident_bytes; /* Heap memory that has been used and not returned to the kernel. */
  uint64_t peak_resident_bytes;
  uint64_t mapped_bytes;
  uint64_t target_bytes; /* The size at which the next full collection is due. */
  uint64_t tenuring_threshold;
  uint64_t marker_threads;  /* The most that have marked together. */
  uint64_t kernel_tracking; /* 1 while the kernel reports written pages. */
  uint64_t compactions;
  uint64_t moved_bytes;
} tine_stats;

/* Fills the first `size_bytes` of `stats`; pass sizeof *stats. */
void tine_get_stats(tine_stats *stats, size_t size_bytes);

/* Bytes that the calling thread has allocated. The difference across a request is its cost. */
uint64_t tine_thread_allocated_bytes(void);

typedef struct tine_collection {
  bool is_full;       /* It collected old objects too. */
  bool is_concurrent; /* It ran concurrently, so its duration is not a pause. */
  uint64_t duration_ns;
  uint64_t before_bytes; /* In use. */
  uint64_t after_bytes;
} tine_collection;

/* Calls `function` after each collection, on the thread that finished it, or nothing if it is NULL.
 * Other threads are running, but the heap is locked: of tine, it may call only tine_get_stats. */
typedef void (*tine_collection_fn)(const tine_collection *collection, void *data);
void tine_on_collection(tine_collection_fn function, void *data);

/* Collects the whole heap, and returns the type's surviving objects in a new tine_malloc array that
 * ends with NULL. Those kept only for a finalizer are included. Returns NULL on failure, as for
 * a permanent type. */
void **tine_list_objects(const tine_type *type);

/* Writes every reachable object's size, type and references to a file for `tine heap`, in one pause
 * that collects nothing. The file has mode 0600, and appears whole or not at all. */
enum tine_dump_flags { TINE_DUMP_CONTENTS = 1 /* The objects' bytes too. */ };
bool tine_dump_heap(const char *path, unsigned flags);

/* ---- Fast paths, for compilers that emit them ------------------------------------------------ */

typedef struct tine_fast_paths {
  /* To allocate: at thread_offset from the thread pointer is a tine_cursor_table. If cursor_offset
   * is below its size, the tine_cursor at that offset in `cursors` has a free slot when next is not
   * limit: take next, and store next + slot_bytes. Otherwise call tine_new_slowly. */
  ptrdiff_t thread_offset;
  size_t cursor_offset;
  size_t slot_bytes;
  /* After storing a reference at address a, store card_value in the byte at
   * card_base + (a >> card_shift). Keep a and the reference in registers until then. */
  uintptr_t card_base;
  unsigned card_shift;
  uint8_t card_value;
} tine_fast_paths;

/* For a type without elements. */
bool tine_describe_fast_paths(const tine_type *type, tine_fast_paths *paths);

typedef struct tine_cursor {
  char *next;
  char *limit;
} tine_cursor;

typedef struct tine_cursor_table {
  char *cursors;
  size_t size_bytes;
} tine_cursor_table;

void *tine_new_slowly(const tine_type *type, size_t count);

/* ---- Implementation of the inline functions and macros above --------------------------------- */

enum {
  TINE_CARD_SHIFT_ = 9,
  TINE_CARD_DIRTY_ = 1,
  TINE_CURSOR_STRIDE_ = 64,
  TINE_GRANULE_BYTES_ = 16
};

struct tine_type {
  size_t cursor_offset; /* For objects without elements. */
  size_t slot_bytes;
  size_t class_cursors_offset; /* For arrays, by their size in granules. */
  size_t size_bytes;
  size_t element_bytes;
  size_t inline_count_limit;
};

extern __thread tine_cursor_table tine_cursors_ __attribute__((tls_model("initial-exec")));
extern uintptr_t tine_card_base_;
extern uintptr_t tine_heap_last_;
extern size_t tine_heap_capacity_bytes_;

const tine_type *tine_define_struct_(unsigned flags, const char *text, size_t size_bytes, int count,
                                     ...);

/* A pause can begin at any instruction. The empty asm statements keep an address in a register,
 * where the collector sees it, for as long as nothing else would keep its object alive. */
static inline bool tine_bump_(size_t cursor_offset, size_t slot_bytes, void **object) {
  tine_cursor *cursor = (tine_cursor *)(void *)(tine_cursors_.cursors + cursor_offset);
  char *next = cursor->next;
  if (__builtin_expect(next == cursor->limit, 0)) return false;
  *(char *volatile *)&cursor->next = next + slot_bytes;
  __asm__ volatile("" : "+r"(next));
  if (!next) __builtin_unreachable();
  *object = next;
  return true;
}

static inline void *tine_new(const tine_type *type) {
  void *object;
  if (__builtin_expect(type->cursor_offset < tine_cursors_.size_bytes, 1) &&
      tine_bump_(type->cursor_offset, type->slot_bytes, &object))
    return object;
  return tine_new_slowly(type, 0);
}

static inline void *tine_new_array(const tine_type *type, size_t count) {
  size_t granules = (type->size_bytes + count * type->element_bytes + TINE_GRANULE_BYTES_ - 1) /
                    TINE_GRANULE_BYTES_;
  size_t offset = type->class_cursors_offset + granules * TINE_CURSOR_STRIDE_;
  void *object;
  if (__builtin_expect(count < type->inline_count_limit && offset < tine_cursors_.size_bytes, 1) &&
      tine_bump_(offset, granules * TINE_GRANULE_BYTES_, &object))
    return object;
  return tine_new_slowly(type, count);
}

static inline void tine_write_external(const void *object, void *slot, uintptr_t value) {
  typedef uintptr_t __attribute__((may_alias)) any_word;
  /* Loaded first, since some CPUs delay a load until the addresses of earlier stores are known. */
  volatile uint8_t *card =
      (volatile uint8_t *)(tine_card_base_ + ((uintptr_t)object >> TINE_CARD_SHIFT_));
  *(volatile any_word *)slot = value;
  /* The test keeps threads that write to one block from taking its cards' cache line in turn. */
#ifdef __SANITIZE_THREAD__ /* Threads that share a card all store the same value. */
  __atomic_store_n(card, TINE_CARD_DIRTY_, __ATOMIC_RELAXED);
#else
  if (*card != TINE_CARD_DIRTY_) *card = TINE_CARD_DIRTY_;
#endif
  __asm__ volatile("" : : "r"(object), "r"(value));
}

static inline void tine_write(void *slot, uintptr_t value) {
  tine_write_external(slot, slot, value);
}

static inline void tine_initialize_(void *field, const void *value, size_t size_bytes) {
  uintptr_t word;
  if (size_bytes == sizeof word &&
      __builtin_expect(tine_heap_last_ - (uintptr_t)field < tine_heap_capacity_bytes_, 1)) {
    __builtin_memcpy(&word, value, sizeof word);
    tine_write(field, word);
  } else {
    __builtin_memcpy(field, value, size_bytes);
  }
}

static inline void tine_keep_alive(const volatile void *pointer) {
  __asm__ volatile("" : : "r"(pointer) : "memory");
}

struct tine_handle {
  void *target;
};

static inline void *tine_handle_get(const tine_handle *handle) {
  if (__builtin_expect(!tine_cursors_.size_bytes, 0)) tine_attach_thread();
  return handle->target;
}

static inline void tine_handle_set(tine_handle *handle, void *target) {
  tine_write(&handle->target, (uintptr_t)target);
}

#define TINE_COUNT_(...) TINE_PICK_(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define TINE_PICK_(t, a, b, c, d, e, f, g, h, i, j, k, l, count, ...) count
#define TINE_STRUCT_(flags, text, count, ...) TINE_DEFINE_(flags, text, count, __VA_ARGS__)
#define TINE_DEFINE_(flags, text, count, t, ...)                                                   \
  tine_define_struct_(flags, text, sizeof(t), count, TINE_AT_##count##_(t, __VA_ARGS__))
#define TINE_AT_0_(t, ...) 0
#define TINE_AT_1_(t, field, ...) offsetof(t, field)
#define TINE_AT_2_(t, field, ...) offsetof(t, field), TINE_AT_1_(t, __VA_ARGS__)
#define TINE_AT_3_(t, field, ...) offsetof(t, field), TINE_AT_2_(t, __VA_ARGS__)
#define TINE_AT_4_(t, field, ...) offsetof(t, field), TINE_AT_3_(t, __VA_ARGS__)
#define TINE_AT_5_(t, field, ...) offsetof(t, field), TINE_AT_4_(t, __VA_ARGS__)
#define TINE_AT_6_(t, field, ...) offsetof(t, field), TINE_AT_5_(t, __VA_ARGS__)
#define TINE_AT_7_(t, field, ...) offsetof(t, field), TINE_AT_6_(t, __VA_ARGS__)
#define TINE_AT_8_(t, field, ...) offsetof(t, field), TINE_AT_7_(t, __VA_ARGS__)
#define TINE_AT_9_(t, field, ...) offsetof(t, field), TINE_AT_8_(t, __VA_ARGS__)
#define TINE_AT_10_(t, field, ...) offsetof(t, field), TINE_AT_9_(t, __VA_ARGS__)
#define TINE_AT_11_(t, field, ...) offsetof(t, field), TINE_AT_10_(t, __VA_ARGS__)
#define TINE_AT_12_(t, field, ...) offsetof(t, field), TINE_AT_11_(t, __VA_ARGS__)

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
