/* Random numbers that depend only on the test's name, so that a failure repeats when run alone. */
#include "tests/conformance/suite.h"

static unsigned short state[3];

void seed_random(const char *name) {
  memset(state, 0, sizeof state);
  for (size_t i = 0; name[i]; i++)
    state[i % 3] = (unsigned short)(state[i % 3] * 31 + name[i]);
}

size_t random_below(size_t bound) {
  return (size_t)(erand48(state) * (double)bound);
}

void *random_bytes(size_t size) {
  uint8_t *bytes = host_memory(size);
  for (size_t i = 0; i < size; i++)
    bytes[i] = (uint8_t)(nrand48(state) >> 20);
  return bytes;
}
