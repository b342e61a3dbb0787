#include "support/mapping.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

WEAK_IMPORT void __lsan_register_root_region(const void *start, size_t size_bytes);
WEAK_IMPORT void __lsan_unregister_root_region(const void *start, size_t size_bytes);

size_t mapping_get_page_bytes(void) {
  return (size_t)getpagesize();
}

void *mapping_create(size_t size_bytes) {
  void *memory =
      mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory == MAP_FAILED ? nullptr : memory;
}

void *mapping_resize(void *memory, size_t old_bytes, size_t new_bytes) {
  if (!memory) return mapping_create(new_bytes);
  old_bytes = round_up(old_bytes, mapping_get_page_bytes());
  new_bytes = round_up(new_bytes, mapping_get_page_bytes());
  if (new_bytes < old_bytes) mapping_destroy((char *)memory + new_bytes, old_bytes - new_bytes);
  if (new_bytes <= old_bytes) return memory;
  void *copy = mapping_create(new_bytes); // libgc never calls mremap, so a sandbox may forbid it.
  if (!copy) return nullptr;
  memcpy(copy, memory, old_bytes);
  mapping_destroy(memory, old_bytes);
  return copy;
}

void mapping_destroy(void *memory, size_t size_bytes) {
  munmap(memory, size_bytes);
}

void mapping_add_leak_roots(const void *start, size_t size_bytes) {
  if (__lsan_register_root_region && start) __lsan_register_root_region(start, size_bytes);
}

void mapping_remove_leak_roots(const void *start, size_t size_bytes) {
  if (__lsan_unregister_root_region && start) __lsan_unregister_root_region(start, size_bytes);
}
