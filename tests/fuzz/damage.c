/* Seeded damage to an input. */
#include "tests/fuzz/fuzz.h"

uint64_t random_below(uint64_t bound) {
  static uint64_t state = 20240229;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (state >> 24) % bound;
}

/* Headers and tables are at the two ends, and extreme values find unchecked sums. */
static void damage_once(char *bytes, size_t size) {
  static const uint64_t extremes[] = {0, 1, INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX, -64ULL};
  size_t distance = random_below(1 + random_below(size)), width = (size_t)2 << random_below(3);
  size_t offset = random_below(2) ? distance : size - 1 - distance, word = offset / width * width;
  if (random_below(2) || word + width > size)
    bytes[offset] = (char)random_below(256);
  else
    memcpy(bytes + word, &extremes[random_below(sizeof extremes / sizeof *extremes)], width);
}

void damage(char *bytes, size_t size) {
  for (uint64_t hits = 1 + random_below(3); hits; hits--)
    damage_once(bytes, size);
}
