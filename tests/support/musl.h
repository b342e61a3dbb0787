// The glibc extensions that the tests use. A musl build includes this before each test file.
#pragma once

#include <errno.h>
#include <sys/types.h>

#define WCOREFLAG 0x80
#define TEMP_FAILURE_RETRY(call)                                                                   \
  ({                                                                                               \
    long result;                                                                                   \
    while ((result = (call)) == -1 && errno == EINTR) continue;                                    \
    result;                                                                                        \
  })

void closefrom(int lowfd);
int tgkill(pid_t process, pid_t thread, int signal_number);
