#include "worker.h"

#include <err.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <tine.h>
#include <unistd.h>

#include "catalogue.h"

enum { PRODUCTS_PER_PAGE = 5, CACHED_PAGES = 256, MAX_REQUEST_BYTES = 16384 };

// Recent pages. They outlive their requests, so a worker has old garbage of its own.
static struct cached_page {
  const struct product *product;
  const char *text;
} cache[CACHED_PAGES];

static uint64_t request_count;

// As in a scripting language, every step makes a new string, and nothing is freed.
static const char *render_product(const struct product *product) {
  const char *reviews = "";
  for (const struct review *review = product->reviews; review; review = review->next)
    reviews = format("%s{\"stars\":%d,\"text\":\"%s\"}%s", reviews, review->stars, review->text,
                     review->next ? "," : "");
  return format("{\"id\":%d,\"name\":\"%s\",\"price_cents\":%d,\"reviews\":[%s]}", product->id,
                product->name, product->price_cents, reviews);
}

static const char *render_product_page(const struct product *product) {
  struct cached_page *page = &cache[product->id % CACHED_PAGES];
  if (page->product == product) return page->text;
  const char *items = render_product(product);
  const struct product *related = product->related;
  for (int i = 1; i < PRODUCTS_PER_PAGE; i++, related = related->related)
    items = format("%s,%s", items, render_product(related));
  *page = (struct cached_page){product, format("[%s]\n", items)};
  return page->text;
}

static const char *render_stats_page(void) {
  tine_stats stats;
  tine_get_stats(&stats, sizeof stats);
  return format("{\"pid\":%d,\"requests\":%" PRIu64 ",\"collections\":%" PRIu64 "}\n", getpid(),
                request_count, stats.young_collections + stats.full_collections);
}

static const char *find_page(const char *path) {
  static const char prefix[] = "/products/";
  if (strcmp(path, "/stats") == 0) return render_stats_page();
  if (strncmp(path, prefix, strlen(prefix)) != 0) return nullptr;
  const char *digits = path + strlen(prefix);
  char *end;
  const struct product *product = catalogue_find(strtol(digits, &end, 10));
  return product && end != digits && !*end ? render_product_page(product) : nullptr;
}

static void respond(struct evhttp_request *request, void *) {
  request_count++;
  const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  const char *page = path ? find_page(path) : nullptr;
  if (!page) {
    evhttp_send_error(request, HTTP_NOTFOUND, nullptr);
    return;
  }
  evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "application/json");
  // Copied, because tine does not scan the memory that libevent gets from malloc.
  evbuffer_add(evhttp_request_get_output_buffer(request), page, strlen(page));
  evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
}

// Lets memory go back to the kernel when no requests come.
static void run_idle_maintenance(evutil_socket_t, short, void *) {
  tine_idle();
}

void worker_serve(int listener) {
  struct event_base *loop = event_base_new();
  struct evhttp *server = loop ? evhttp_new(loop) : nullptr;
  if (!server || evhttp_accept_socket(server, listener) != 0) errx(1, "cannot start a worker");
  evhttp_set_allowed_methods(server, EVHTTP_REQ_GET);
  evhttp_set_max_headers_size(server, MAX_REQUEST_BYTES);
  evhttp_set_max_body_size(server, MAX_REQUEST_BYTES);
  evhttp_set_gencb(server, respond, nullptr);
  event_add(event_new(loop, -1, EV_PERSIST, run_idle_maintenance, nullptr),
            &(struct timeval){.tv_sec = 1});
  event_base_dispatch(loop);
  errx(1, "a worker's event loop failed");
}
