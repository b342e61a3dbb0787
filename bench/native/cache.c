// A hash table whose old entries keep getting new values. A few keys are hot, one request in four
// is a write, and every request builds a reply that dies at once.
#include "workload.h"

enum { KEY_BITS = 18, KEYS = 1 << KEY_BITS, REQUESTS = 1 << 19, HEADERS = 4 };

struct item {
  uint8_t *body;
  int length, version;
};

struct entry {
  struct entry *next;
  struct item *item;
  int key;
};

struct header {
  struct header *next;
  int name, value;
};

struct reply {
  struct header *headers;
  uint8_t *body;
  int length;
};

DECLARE_TYPE(item_type);
DECLARE_TYPE(entry_type);
DECLARE_TYPE(header_type);
DECLARE_TYPE(reply_type);
static struct entry **buckets;
static struct reply *last_reply;
static uint64_t random_state = 1;

static int bucket_of(int key) {
  return (int)((uint32_t)key * 0x9E3779B1U >> (32 - KEY_BITS));
}

static struct item *new_item(int version) {
  int length = 32 + next_random(&random_state) % 192;
  uint8_t *body = NEW_BYTES(length);
  memset(body, version & 127, length);
  struct item *item = NEW(item_type, sizeof *item);
  INIT(item->body, body);
  item->length = length;
  item->version = version;
  return item;
}

static struct reply *new_reply(const struct item *item) {
  struct header *headers = nullptr;
  for (int name = 0; name < HEADERS; name++) {
    struct header *header = NEW(header_type, sizeof *header);
    INIT(header->next, headers);
    header->name = name;
    header->value = item->version + name;
    headers = header;
  }
  uint8_t *body = memcpy(NEW_BYTES(item->length), item->body, item->length);
  struct reply *reply = NEW(reply_type, sizeof *reply);
  INIT(reply->headers, headers);
  INIT(reply->body, body);
  reply->length = item->length;
  return reply;
}

static void free_reply(struct reply *reply) {
  for (struct header *header = reply->headers, *next; header; header = next) {
    next = header->next;
    free(header);
  }
  free(reply->body);
  free(reply);
}

static int serve(void) {
  int key = next_zipf(&random_state, KEY_BITS);
  struct entry *entry = buckets[bucket_of(key)];
  while (entry->key != key) entry = entry->next;
  if (next_random(&random_state) % 4 == 0) {
    struct item *old = entry->item;
    STORE(entry->item, new_item(old->version + 1));
    if (FREES_BY_HAND) free(old->body), free(old);
  }
  if (FREES_BY_HAND && last_reply) free_reply(last_reply);
  last_reply = new_reply(entry->item);
  int sum = last_reply->length + last_reply->body[last_reply->length - 1];
  for (struct header *header = last_reply->headers; header; header = header->next)
    sum += header->name ^ header->value;
  return sum;
}

static void set_up(void) {
  DEFINE_TYPE(item_type, struct item, body);
  DEFINE_TYPE(entry_type, struct entry, next, item);
  DEFINE_TYPE(header_type, struct header, next);
  DEFINE_TYPE(reply_type, struct reply, headers, body);
  buckets = NEW_POINTERS(KEYS);
  for (int key = 0; key < KEYS; key++) {
    struct entry *entry = NEW(entry_type, sizeof *entry);
    entry->key = key;
    STORE(entry->item, new_item(0));
    INIT(entry->next, buckets[bucket_of(key)]);
    STORE(buckets[bucket_of(key)], entry);
  }
}

static uint64_t run_round(void) {
  uint64_t sum = 0;
  for (int request = 0; request < REQUESTS; request++) sum += serve();
  return sum;
}
