/* What the tests of the image readers share. */
#include "tests/unit/image/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ROOM = 32 << 20, GUARD = 64 << 10, DAMAGE_ROUNDS = 10000 };

char *guarded_copy(const void *bytes, size_t size) {
  static char *room;
  if (!room) {
    room = mmap(NULL, ROOM + GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(room, ROOM, PROT_READ | PROT_WRITE), 0);
  }
  assert_true(size <= ROOM);
  return memmove(room + ROOM - size, bytes, size);
}

const image_contents_t *expect_read(const void *bytes, size_t size) {
  static image_contents_t contents;
  image_complaint_t complaint;
  chg_image_contents_release(&contents);
  const char *image = guarded_copy(bytes, size);
  if (chg_image_read(image, size, &contents, &complaint) != IMAGE_READ)
    fail_msg("refused: %s", complaint.text);
  check_contents(&contents, image, size);
  return &contents;
}

void expect_refused(const void *bytes, size_t size, const char *part_of_complaint) {
  image_contents_t contents;
  image_complaint_t complaint;
  if (chg_image_read(guarded_copy(bytes, size), size, &contents, &complaint) != IMAGE_BAD)
    fail_msg("%zu bytes were not refused with '%s'", size, part_of_complaint);
  if (!strstr(complaint.text, part_of_complaint))
    fail_msg("'%s' does not say '%s'", complaint.text, part_of_complaint);
}

void expect_symbols(const code_t *code, const char *expected) {
  const code_symbols_t *symbols = code->symbols;
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  assert_non_null(out);
  for (size_t i = 0; i < symbols->kernel_count; i++) {
    const code_kernel_t *kernel = &symbols->kernels[i];
    fprintf(out, "%s(%s", kernel->name, kernel->params_known ? "" : "?");
    for (size_t p = 0; p < kernel->param_count; p++)
      fprintf(out, "%s%u+%u", p ? " " : "", kernel->params[p].offset, kernel->params[p].size);
    fputs(") ", out);
  }
  fputs(symbols->listed ? "|" : "unlisted", out);
  for (size_t i = 0; i < symbols->global_count; i++)
    fprintf(out, " %s:%" PRIu64, symbols->globals[i].name, symbols->globals[i].size);
  assert_int_equal(fclose(out), 0);
  assert_string_equal(text, expected);
  free(text);
}

void expect_every_cut_refused(const void *bytes, size_t from, size_t size) {
  for (size_t kept = from; kept < size; kept++)
    expect_refused(bytes, kept, "cut off");
}

void expect_damage_survived(const void *bytes, size_t size, void (*reseal)(char *, size_t)) {
  int refused = 0;
  for (int round = 0; round < DAMAGE_ROUNDS; round++) {
    char *image = guarded_copy(bytes, size);
    damage(image, size);
    if (reseal)
      reseal(image, size);
    image_contents_t contents;
    image_complaint_t complaint;
    image_verdict_t verdict = chg_image_read(image, size, &contents, &complaint);
    if (verdict == IMAGE_READ) {
      check_contents(&contents, image, size);
      chg_image_contents_release(&contents);
    } else {
      assert_int_equal(verdict, IMAGE_BAD);
      assert_true(complaint.text[0] != '\0');
      refused++;
    }
  }
  /* Both outcomes, or the damage would have tested little. */
  assert_in_range(refused, 1, DAMAGE_ROUNDS - 1);
}

/* The tests are linked with --wrap=calloc. */
static long callocs_before_failure = -1;
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size) {
  return callocs_before_failure-- == 0 ? NULL : __real_calloc(count, size);
}

void expect_allocation_failures_survived(const void *bytes, size_t size) {
  for (long allowed = 0;; allowed++) {
    image_contents_t contents;
    image_complaint_t complaint;
    callocs_before_failure = allowed;
    image_verdict_t verdict = chg_image_read(bytes, size, &contents, &complaint);
    bool failed = callocs_before_failure < 0;
    callocs_before_failure = -1;
    assert_int_equal(verdict, failed ? IMAGE_NO_MEMORY : IMAGE_READ);
    if (!failed) {
      chg_image_contents_release(&contents);
      assert_true(allowed > 0);
      return;
    }
  }
}
