#include "cli/process/procfs/threads.h"

#include "cli/process/procfs/procfs.h"

#include <sys/syscall.h>
#include <unistd.h>

// The head of the list of robust mutexes, which glibc gives the kernel as each thread starts.
uint64_t thread_get_descriptor_address(pid_t thread) {
  void *head = nullptr;
  size_t size;
  return syscall(SYS_get_robust_list, thread, &head, &size) == 0 ? (uintptr_t)head : 0;
}

uint64_t thread_get_stack_pointer(pid_t thread) {
  // "running", or a line that ends in the stack pointer and the program counter.
  g_autofree char *text = procfs_read(thread, "syscall", nullptr, nullptr);
  if (!text) return 0;
  g_auto(GStrv) words = g_strsplit(text, " ", -1);
  guint count = g_strv_length(words);
  return count >= 3 ? g_ascii_strtoull(words[count - 2], nullptr, 16) : 0;
}

// On x86-64 the thread pointer is the start of the record, and the first and third words there
// point to it. The executable's block ends just below. Other processors lay it out otherwise, and
// fail the test.
uint64_t thread_find_tls_block(const Target *target, uint64_t size_bytes, uint64_t alignment) {
  enum { SEARCHED_WORDS = 128 };
  uint64_t words[SEARCHED_WORDS];
  uint64_t record = thread_get_descriptor_address(target->pid);
  uint64_t start = record - sizeof words;
  if (!record || !target_peek(target, start, words, sizeof words)) return 0;
  for (size_t i = 0; i + 2 < SEARCHED_WORDS; i++) {
    uint64_t address = start + i * sizeof *words;
    if (words[i] == address && words[i + 2] == address)
      return (address - size_bytes) & -MAX(alignment, 1);
  }
  return 0;
}
