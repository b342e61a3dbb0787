// Children, threads and what the kernel says about this process. Every failure fails the case.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stddef.h>
#include <sys/types.h>

// Forks a child that runs `body` and exits.
pid_t start_child(void (*body)(void));
// Returns the child's wait status.
int wait_for_child(pid_t child);
void expect_success(pid_t child);
void run_in_child(void (*body)(void));

// Text from these functions lasts until the next call of any of them.
const char *read_file_text(int descriptor);
// What `body` writes to stdout and stderr in a child that ends with the given wait status.
const char *capture_output(void (*body)(void), int expected_status);
void assert_contains(const char *text, const char *part);
size_t count_occurrences(const char *text, const char *part);

// A thread that the collector is not told about.
pthread_t start_unknown_thread(void *(*body)(void *), void *argument);
void *join_unknown_thread(pthread_t thread);

// A semaphore that reaches across fork. The wait is retried after a signal.
sem_t *create_semaphore(void);
void wait_on_semaphore(sem_t *event);

// The number in a line of /proc/self/status, such as "Threads".
size_t read_status_field(const char *field);
size_t read_resident_bytes(void);
size_t read_peak_resident_bytes(void);
size_t read_private_dirty_bytes(void);
