#include "platform/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/auxv.h>

#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/memory.h"
#include "support/report.h"
#include "support/vector.h"

constexpr int RESERVED_MODULES = 1024;

struct tls_module {
  size_t id, size_bytes;
};

// One entry of glibc's per-thread table. The entry before the first holds the table's length.
struct dtv_entry {
  uintptr_t block, allocation;
};

static struct vector images;      // Of struct module_image.
static struct vector data_ranges; // Of struct module_data.
static struct vector tls_modules; // Of struct tls_module.
static unsigned long long listed_changes;
static size_t static_tls_bytes, thread_descriptor_bytes;

// glibc does not reset the lock behind dl_iterate_phdr in a forked child. If another thread held it
// at the fork, it is held for ever, and then no library can come or go either. So the child of a
// threaded process keeps the list from before the fork until the loader's own chain has changed,
// which proves that the lock works.
static bool loader_may_be_locked;
static uintptr_t chain_at_fork, chain_when_listed;

void modules_start(void) {
  void (*static_tls_info)(size_t *, size_t *);
  *(void **)&static_tls_info = dlsym(RTLD_DEFAULT, "_dl_get_tls_static_info");
  const uint32_t *descriptor_bytes = dlsym(RTLD_DEFAULT, "_thread_db_sizeof_pthread");
  if (!static_tls_info || !descriptor_bytes) return; // Only the DTV is used then.
  size_t alignment;
  static_tls_info(&static_tls_bytes, &alignment);
  thread_descriptor_bytes = *descriptor_bytes;
}

bool modules_reserve(void) {
  return vector_reserve(&images, RESERVED_MODULES * sizeof(struct module_image)) &&
         vector_reserve(&data_ranges, RESERVED_MODULES * sizeof(struct module_data)) &&
         vector_reserve(&tls_modules, RESERVED_MODULES * sizeof(struct tls_module));
}

static void *add_to_list(struct vector *list, size_t item_bytes) {
  void *item = vector_extend(list, item_bytes, 1);
  if (!item) report_fatal("out of memory while listing the loaded libraries");
  return item;
}

static int list_module(struct dl_phdr_info *module, size_t, void *) {
  bool is_library = (uintptr_t)module->dlpi_phdr != getauxval(AT_PHDR);
  *(struct module_image *)add_to_list(&images, sizeof(struct module_image)) =
      (struct module_image){module->dlpi_addr, module->dlpi_phdr, module->dlpi_phnum,
                            is_library ? module->dlpi_name : program_invocation_name};
  struct range relro = {0};
  const ElfW(Phdr) *end = module->dlpi_phdr + module->dlpi_phnum;
  for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++)
    if (segment->p_type == PT_GNU_RELRO)
      relro = (struct range){segment->p_vaddr, segment->p_vaddr + segment->p_memsz};
  for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < end; segment++) {
    if (segment->p_type == PT_TLS)
      *(struct tls_module *)add_to_list(&tls_modules, sizeof(struct tls_module)) =
          (struct tls_module){module->dlpi_tls_modid, segment->p_memsz};
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W)) continue;
    uintptr_t start = range_contains(relro, segment->p_vaddr) ? relro.end : segment->p_vaddr;
    uintptr_t stop = segment->p_vaddr + segment->p_memsz;
    if (start < stop)
      *(struct module_data *)add_to_list(&data_ranges, sizeof(struct module_data)) =
          (struct module_data){{module->dlpi_addr + start, module->dlpi_addr + stop},
                               is_library ? module->dlpi_name : "",
                               is_library};
  }
  return 0;
}

READS_ANY_MEMORY static uintptr_t hash_module_list(void) {
  uintptr_t hash = 0;
  for (const struct link_map *map = libc_get_first_module(); map; map = map->l_next)
    hash = (hash + (uintptr_t)map + (uintptr_t)map->l_ld * 3) * 0x9e3779b97f4a7c15;
  return hash;
}

struct locked_call {
  void (*action)(void *);
  void *context;
};

// The loader's lock is recursive, and is held for as long as this first callback runs.
static int run_with_loader_locked(struct dl_phdr_info *first, size_t, void *context) {
  unsigned long long changes = first->dlpi_adds + first->dlpi_subs;
  if (changes != listed_changes || !images.count) {
    images.count = data_ranges.count = tls_modules.count = 0;
    dl_iterate_phdr(list_module, nullptr);
    listed_changes = changes;
    if (libc_is_glibc()) chain_when_listed = hash_module_list();
  }
  const struct locked_call *locked_call = context;
  if (locked_call->action) locked_call->action(locked_call->context);
  return 1;
}

void modules_run_with_loader_locked(void (*action)(void *), void *context) {
  if (loader_may_be_locked && hash_module_list() != chain_at_fork) loader_may_be_locked = false;
  if (!loader_may_be_locked)
    dl_iterate_phdr(run_with_loader_locked, &(struct locked_call){action, context});
  else if (action)
    action(context);
}

// musl only appends to its chain, so the listed modules are a stable prefix of it.
bool modules_list_is_current(void) {
  const struct link_map *map = libc_is_glibc() ? nullptr : libc_get_first_module();
  for (size_t i = 0; map && i < images.count; i++) map = map->l_next;
  return !map;
}

void modules_each_image(void (*visit)(const struct module_image *, void *), void *context) {
  VECTOR_EACH(struct module_image, image, &images) {
    struct range headers = {(uintptr_t)image->segments,
                            (uintptr_t)(image->segments + image->segment_count)};
    if (memory_is_readable(headers)) visit(image, context);
  }
}

void modules_each_data(void (*visit)(const struct module_data *, void *), void *context) {
  VECTOR_EACH(struct module_data, data, &data_ranges) {
    // A library may have been half unloaded at the fork. Its path is freed after it is unmapped.
    if (!loader_may_be_locked ||
        (data->range.start < data->range.end && memory_is_readable(data->range)))
      visit(data, context);
  }
}

// musl's table holds its length and then one block for each module.
READS_ANY_MEMORY static void visit_musl_thread_blocks(uintptr_t thread_pointer,
                                                      void (*visit)(struct range, void *),
                                                      void *context) {
  const uintptr_t *blocks = *(const uintptr_t **)cpu_get_musl_dtv_address(thread_pointer);
  VECTOR_EACH(struct tls_module, module, &tls_modules)
    if (module->id <= blocks[0])
      visit((struct range){blocks[module->id], blocks[module->id] + module->size_bytes}, context);
}

READS_ANY_MEMORY void modules_each_thread_block(uintptr_t thread_pointer,
                                                void (*visit)(struct range, void *),
                                                void *context) {
  if (!libc_is_glibc()) return visit_musl_thread_blocks(thread_pointer, visit, context);
  struct range fixed = {0};
  if (static_tls_bytes) {
    fixed = cpu_get_static_tls_range(thread_pointer, static_tls_bytes, thread_descriptor_bytes);
    visit(fixed, context);
  }
  const struct dtv_entry *entries =
      *(const struct dtv_entry **)cpu_get_glibc_dtv_address(thread_pointer);
  VECTOR_EACH(struct tls_module, module, &tls_modules) {
    if (module->id > entries[-1].block) continue;
    struct range block = {entries[module->id].block,
                          entries[module->id].block + module->size_bytes};
    if (block.start == 0 || block.start == UINTPTR_MAX || range_contains(fixed, block.start))
      continue;
    // The entry may be left over from an unloaded library that had the same id and a smaller block.
    if (memory_is_readable(block)) visit(block, context);
  }
}

void modules_before_fork(void) {
  if (!libc_is_single_threaded()) modules_run_with_loader_locked(nullptr, nullptr);
}

// dlinfo takes no lock. Before glibc 2.36 it refuses the first request, and the list stays as it
// is.
static bool list_without_lock(void) {
  constexpr int REQUEST_TLS_MODULE_ID = 9;
  constexpr int REQUEST_PROGRAM_HEADERS = 11;
  for (struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
    struct dl_phdr_info module = {.dlpi_addr = map->l_addr, .dlpi_name = map->l_name};
    int header_count = dlinfo(map, REQUEST_PROGRAM_HEADERS, &module.dlpi_phdr);
    if (header_count < 0) return false;
    if (map == _r_debug.r_map) images.count = data_ranges.count = tls_modules.count = 0;
    module.dlpi_phnum = (ElfW(Half))header_count;
    dlinfo(map, REQUEST_TLS_MODULE_ID, &module.dlpi_tls_modid);
    list_module(&module, sizeof module, nullptr);
  }
  chain_when_listed = chain_at_fork;
  return true;
}

void modules_after_fork(void) {
  if (!libc_is_glibc() || libc_is_single_threaded() || !data_ranges.count) return;
  chain_at_fork = hash_module_list();
  // A library may have come or gone since the list was made, just before the fork.
  if (libc_loader_is_consistent()) {
    if (chain_at_fork == chain_when_listed || list_without_lock()) loader_may_be_locked = true;
    return;
  }
  loader_may_be_locked = true;
  // Something unreadable may be mapped later where a half unloaded library was.
  VECTOR_EACH(struct module_data, data, &data_ranges)
    if (!memory_is_readable(data->range)) data->range.end = data->range.start;
}

// glibc relocates the addresses in a writable dynamic section. musl never does.
bool modules_any_depends_on(const char *name_prefix) {
  for (const struct link_map *map = libc_get_first_module(); map; map = map->l_next) {
    uintptr_t strings = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (strings < map->l_addr) strings += map->l_addr;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == DT_NEEDED && strncmp((const char *)(strings + entry->d_un.d_val),
                                               name_prefix, strlen(name_prefix)) == 0)
        return true;
  }
  return false;
}
