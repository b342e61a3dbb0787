// A search index under constant edits: a chained hash table of words that doubles as it fills,
// with posting lists that are rewritten all over the old heap. Documents have finalizers, and a
// weak cache of their summaries.
#include <gc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EDITS = 200000, DOCUMENTS = 30000, WORDS = 12, VOCABULARY = 200000, TITLE_BYTES = 200 };
struct posting {
  struct posting *next;
  struct document *document;
};
struct word {
  struct word *next;
  char *text;
  struct posting *postings;
};
struct document {
  long id;
  char *title;
  GC_hidden_pointer summary;
  struct word *words[WORDS];
};
static struct word **buckets;
static size_t bucket_count, word_count;

static uint64_t hash(const char *text) {
  uint64_t value = 14695981039346656037u;
  while (*text) value = (value ^ (unsigned char)*text++) * 1099511628211u;
  return value;
}

static void grow(void) {
  size_t count = bucket_count ? 2 * bucket_count : 64;
  struct word **wider = GC_MALLOC(count * sizeof *wider);
  for (size_t i = 0; i < bucket_count; i++)
    for (struct word *word; (word = buckets[i]);) {
      struct word **chain = &wider[hash(word->text) % count];
      buckets[i] = word->next;
      word->next = *chain;
      *chain = word;
    }
  buckets = wider;
  bucket_count = count;
}

static struct word *intern(char *text) {
  if (word_count >= bucket_count) grow();
  struct word **chain = &buckets[hash(text) % bucket_count];
  for (struct word *word = *chain; word; word = word->next)
    if (strcmp(word->text, text) == 0) return word;
  struct word *word = GC_MALLOC(sizeof *word);
  *word = (struct word){*chain, text, NULL};
  word_count++;
  return *chain = word;
}

// Readers may hold the old list, so the part before the document is copied.
static struct posting *without(struct posting *list, const struct document *document) {
  if (list->document == document) return list->next;
  struct posting *copy = GC_MALLOC(sizeof *copy);
  *copy = (struct posting){without(list->next, document), list->document};
  return copy;
}

static void release_title(void *object, void *title) {
  (void)object;
  free(title);
}

static struct document *add(long id) {
  struct document *document = GC_MALLOC(sizeof *document);
  document->id = id;
  if (id % 8 == 0) {
    document->title = malloc(TITLE_BYTES);
    GC_REGISTER_FINALIZER_NO_ORDER(document, release_title, document->title, NULL, NULL);
    void *summary = GC_MALLOC_ATOMIC(TITLE_BYTES);
    document->summary = GC_HIDE_POINTER(summary);
    GC_GENERAL_REGISTER_DISAPPEARING_LINK((void **)&document->summary, summary);
  }
  for (int i = 0; i < WORDS; i++) {
    char text[24];
    long commonness = 1 + lrand48() % 4;
    snprintf(text, sizeof text, "w%lx", lrand48() % (VOCABULARY / commonness));
    struct word *word = document->words[i] = intern(GC_STRDUP(text));
    struct posting *posting = GC_MALLOC(sizeof *posting);
    *posting = (struct posting){word->postings, document};
    word->postings = posting;
  }
  return document;
}

int main(int argc, char **argv) {
  long edits = argc > 1 ? atol(argv[1]) : EDITS;
  GC_INIT();
  srand48(11);
  struct document **documents = GC_MALLOC(DOCUMENTS * sizeof *documents);
  for (long id = 0; id < edits; id++) {
    struct document **slot = &documents[lrand48() % DOCUMENTS];
    for (int i = 0; *slot && i < WORDS; i++)
      (*slot)->words[i]->postings = without((*slot)->words[i]->postings, *slot);
    *slot = add(id);
  }
  uint64_t digest = 0;
  for (size_t i = 0; i < bucket_count; i++)
    for (struct word *word = buckets[i]; word; word = word->next)
      for (struct posting *posting = word->postings; posting; posting = posting->next)
        digest = digest * 31 + posting->document->id;
  printf("words %zu digest %llu\n", word_count, (unsigned long long)digest);
}
