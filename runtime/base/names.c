#include "runtime/base/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/base/runtime.h"

enum { BUCKETS = 1 << 15, COMPARED_LENGTH = 128 };

/* Entries are only ever added, at the head, so readers need no lock. */
static _Atomic(name_t *) buckets[BUCKETS];
static ARRAY_OF(name_t *) by_id;

/* A word at a time, since every launch by name comes here, and compilers' names are long. */
static _Atomic(name_t *) *bucket_of(const char *text) {
  size_t length = strlen(text);
  uint64_t hash = length, word = 0;
  if (length < sizeof word) {
    for (; *text; text++)
      word = word << 8 | (unsigned char)*text;
  } else {
    for (size_t at = 0; at + sizeof word < length; at += sizeof word) {
      memcpy(&word, text + at, sizeof word);
      hash = hash_word(hash, word);
    }
    memcpy(&word, text + length - sizeof word, sizeof word);
  }
  return &buckets[hash_word(hash_word(hash, word), 0) % BUCKETS];
}

name_t *chg_name_find(const char *text) {
  name_t *name = atomic_load(bucket_of(text));
  while (name && strcmp(name->text, text) != 0)
    name = name->next;
  return name;
}

status_t chg_name_intern(const char *text, name_t **name) {
  size_t size = strlen(text) + 1;
  pthread_mutex_lock(&chg_tables_lock);
  name_t *entry = chg_name_find(text);
  if (!entry && ARRAY_RESERVE(by_id, by_id.count + 1) == CHPL_GPU_OK &&
      (entry = calloc(1, sizeof *entry + size))) {
    memcpy(entry->text, text, size);
    entry->id = (uint32_t)by_id.count;
    by_id.items[by_id.count++] = entry;
    entry->next = atomic_load(bucket_of(text));
    atomic_store(bucket_of(text), entry);
  }
  pthread_mutex_unlock(&chg_tables_lock);
  *name = entry;
  return entry ? CHPL_GPU_OK : chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no host memory for a name");
}

const name_t *chg_name_at(uint32_t id) {
  pthread_mutex_lock(&chg_tables_lock);
  const name_t *name = id < by_id.count ? by_id.items[id] : NULL;
  pthread_mutex_unlock(&chg_tables_lock);
  return name;
}

/* Gives `enough` as soon as the distance is sure to be at least that. */
static size_t edit_distance(const char *a, const char *b, size_t enough) {
  /* A common start changes nothing, and generated names often differ only after a long one. */
  while (*a && *a == *b)
    a++, b++;
  size_t a_length = strnlen(a, COMPARED_LENGTH), b_length = strnlen(b, COMPARED_LENGTH);
  size_t row[COMPARED_LENGTH + 1];
  for (size_t j = 0; j <= b_length; j++)
    row[j] = j;
  for (size_t i = 0; i < a_length; i++) {
    size_t diagonal = row[0]++, least = row[0];
    for (size_t j = 0; j < b_length; j++) {
      size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
      diagonal = row[j + 1];
      row[j + 1] = MIN(replace, MIN(row[j], diagonal) + 1);
      least = MIN(least, row[j + 1]);
    }
    if (least >= enough)
      return enough;
  }
  return row[b_length];
}

void chg_nearest_consider(nearest_t *nearest, const char *candidate) {
  size_t distance =
      edit_distance(nearest->wanted, candidate, nearest->best ? nearest->distance : SIZE_MAX);
  if (!nearest->best || distance < nearest->distance) {
    nearest->best = candidate;
    nearest->distance = distance;
  }
}
