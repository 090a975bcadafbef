/* Gives each target its corpus, whole, cut and damaged. It needs no fuzzer, so it runs in every
 * build, and every run is the same. */
#include <glob.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

enum { LONGEST_INPUT = 1 << 16, VARIANTS = 40 };

/* In a block of its own, so that a sanitizer sees any read past its end. */
static bool run_copy(const target_t *target, const char *bytes, size_t size, bool damaged) {
  char *copy = malloc(size);
  CHECK(copy);
  memcpy(copy, bytes, size);
  if (damaged)
    damage(copy, size);
  bool taken = target->run(copy, size);
  free(copy);
  return taken;
}

static bool replay_file(const target_t *target, const char *path) {
  static char bytes[LONGEST_INPUT];
  FILE *file = fopen(path, "rb");
  CHECK(file);
  size_t size = fread(bytes, 1, sizeof bytes, file);
  CHECK(size && feof(file) && fclose(file) == 0);
  bool taken = run_copy(target, bytes, size, false);
  for (int variant = 0; variant < VARIANTS; variant++) {
    bool cut = variant % 4 == 0;
    run_copy(target, bytes, cut ? 1 + random_below(size) : size, !cut);
  }
  return taken;
}

int main(void) {
  const char *root = getenv("top_srcdir");
  CHECK(!root || chdir(root) == 0);
  for (const target_t *target = targets; target->name; target++) {
    char *pattern;
    glob_t files;
    CHECK(asprintf(&pattern, "tests/fuzz/corpus/%s/*", target->name) > 0);
    CHECK(glob(pattern, 0, NULL, &files) == 0);
    size_t taken = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
      fprintf(stderr, "%s\n", files.gl_pathv[i]); /* the last one named is the one that failed */
      taken += replay_file(target, files.gl_pathv[i]);
    }
    /* A corpus that a change of format has left behind would test little. */
    CHECK(taken > 0);
    globfree(&files);
    free(pattern);
  }
  return 0;
}
