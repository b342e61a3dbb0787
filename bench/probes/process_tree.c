// A parent and its forked workers, with a known layout, for the inspector to read.
//
// Usage: process_tree PARENT_MIB WORKERS WORKER_MIB [RESERVED_GIB]
//
// The parent's block holds random bytes and ends in "needle in the heap". RESERVED_GIB is mapped
// too, and touched only in its last page. Once all is set up, the block's address is printed. The
// first worker (or the parent, if it has none) then executes lines of input, and answers "done":
//   overwrite MIB | mark STRIDE_BYTES | undo STRIDE_BYTES | scatter BYTES_PER_PAGE | collapse MIB
// Everything ends when the input does.
#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, PAGE_BYTES = 4096, ADVICE_COLLAPSE = 25 };
static const char needle[] = "needle in the heap";

static uint64_t next_random(void) {
  static uint64_t state = 88172645463325252;
  state ^= state << 13;
  state ^= state >> 7;
  return state ^= state << 17;
}

static void fill(char *block, size_t size) {
  for (size_t i = 0; i < size / sizeof(uint64_t); i++) ((uint64_t *)block)[i] = next_random();
}

// An inaccessible page on each side keeps the kernel from merging the block with others.
static char *map_block(size_t size) {
  char *block = mmap(nullptr, size + 2 * PAGE_BYTES, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED || mprotect(block + PAGE_BYTES, size, PROT_READ | PROT_WRITE) != 0)
    err(EXIT_FAILURE, "cannot map %zu bytes", size);
  madvise(block + PAGE_BYTES, size, MADV_NOHUGEPAGE);
  return block + PAGE_BYTES;
}

static void execute_commands(volatile char *block, size_t size) {
  char command[16];
  for (size_t amount; scanf("%15s %zu", command, &amount) == 2 && amount > 0;) {
    if (strcmp(command, "overwrite") == 0) {
      fill((char *)block, amount * MIB);
    } else if (strcmp(command, "collapse") == 0) { // What khugepaged does in its own time.
      madvise((char *)block, amount * MIB, MADV_HUGEPAGE);
      madvise((char *)block, amount * MIB, ADVICE_COLLAPSE);
    } else if (strcmp(command, "scatter") == 0) {
      for (size_t i = 0; i < size / PAGE_BYTES * amount; i++) block[next_random() % size]++;
    } else {
      char mark = strcmp(command, "mark") == 0;
      for (size_t at = 0; at < size; at += amount) block[at] ^= mark;
    }
    puts("done");
    fflush(stdout);
  }
}

int main(int argc, char **argv) {
  if (argc < 4)
    errx(EXIT_FAILURE, "usage: process_tree PARENT_MIB WORKERS WORKER_MIB [RESERVED_GIB]");
  size_t size = strtoul(argv[1], nullptr, 10) * MIB;
  unsigned long worker_count = strtoul(argv[2], nullptr, 10);
  size_t worker_size = strtoul(argv[3], nullptr, 10) * MIB;
  char *block = map_block(size);
  fill(block, size);
  memcpy(block + size - sizeof needle, needle, sizeof needle);
  if (argc > 4) {
    size_t reserved_size = strtoul(argv[4], nullptr, 10) << 30;
    memcpy(map_block(reserved_size) + reserved_size - sizeof needle, needle, sizeof needle);
  }

  // Nothing is written to these pipes: closing them is the signal.
  int ready[2];
  int lifetime[2];
  char nothing;
  if (pipe(ready) != 0 || pipe(lifetime) != 0) err(EXIT_FAILURE, "pipe");
  for (unsigned long i = 0; i < worker_count; i++) {
    pid_t pid = fork();
    if (pid < 0) err(EXIT_FAILURE, "fork");
    if (pid > 0) continue;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fill(map_block(worker_size), worker_size);
    close(ready[1]);
    close(lifetime[1]);
    if (i > 0) return (int)read(lifetime[0], &nothing, 1);
    execute_commands(block, size);
    return EXIT_SUCCESS;
  }
  close(ready[1]);
  if (read(ready[0], &nothing, 1) != 0) err(EXIT_FAILURE, "read");
  printf("%p\n", (void *)block);
  fflush(stdout);
  if (worker_count == 0) execute_commands(block, size);
  wait(nullptr);
  close(lifetime[1]);
  while (wait(nullptr) > 0) continue;
  return EXIT_SUCCESS;
}
