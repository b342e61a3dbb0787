// A preforking HTTP server on loopback: load the data once, then fork workers that share it.
// The parent replaces any worker that dies, and the workers end when the parent does.
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <tine.h>
#include <unistd.h>

#include "catalogue.h"
#include "worker.h"

static const char usage[] = "usage: prefork [--port 8080] [--workers 8] [--products 200000]\n"
                            "Port 0 picks a free one.\n";

static int parse_number(const char *option, long minimum, long maximum) {
  char *end;
  long value = strtol(optarg, &end, 10);
  if (end == optarg || *end || value < minimum || value > maximum)
    errx(2, "%s takes a number from %ld to %ld", option, minimum, maximum);
  return (int)value;
}

static int listen_on_loopback(int *port) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size_bytes = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) ||
      bind(listener, (struct sockaddr *)&address, size_bytes) || listen(listener, SOMAXCONN) ||
      getsockname(listener, (struct sockaddr *)&address, &size_bytes))
    err(1, "cannot listen on port %d", *port);
  *port = ntohs(address.sin_port);
  return listener;
}

static void start_worker(int listener) {
  pid_t parent = getpid(), worker = fork();
  if (worker < 0) err(1, "cannot fork");
  if (worker > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(0);
  worker_serve(listener);
}

static void *handle_out_of_memory(size_t size_bytes) {
  errx(1, "no room on the heap for %zu bytes", size_bytes);
}

int main(int argc, char **argv) {
  static const struct option options[] = {{"port", required_argument, nullptr, 'p'},
                                          {"workers", required_argument, nullptr, 'w'},
                                          {"products", required_argument, nullptr, 'n'},
                                          {"help", no_argument, nullptr, 'h'},
                                          {nullptr, 0, nullptr, 0}};
  int port = 8080, worker_count = 8, product_count = 200000;
  for (int option; (option = getopt_long(argc, argv, "", options, nullptr)) != -1;) {
    switch (option) {
    case 'p':
      port = parse_number("--port", 0, 65535);
      break;
    case 'w':
      worker_count = parse_number("--workers", 1, 1024);
      break;
    case 'n':
      product_count = parse_number("--products", 1, 100000000);
      break;
    case 'h':
      return fputs(usage, stdout), 0;
    default:
      return fputs(usage, stderr), 2;
    }
  }
  if (optind < argc) return fputs(usage, stderr), 2;

  signal(SIGPIPE, SIG_IGN);
  int listener = listen_on_loopback(&port);
  tine_on_out_of_memory(handle_out_of_memory);
  catalogue_load(product_count);
  tine_prefork();
  for (int i = 0; i < worker_count; i++) start_worker(listener);
  printf("listening on http://127.0.0.1:%d\n", port);
  fflush(stdout);

  for (pid_t worker; (worker = wait(nullptr)) > 0;) {
    warnx("worker %d ended; starting another", worker);
    usleep(100000); // In case the next one cannot start either.
    start_worker(listener);
  }
  err(1, "cannot wait for the workers");
}
