/* What the tests of the image readers share. */
#ifndef TESTS_UNIT_IMAGE_SUPPORT_H
#define TESTS_UNIT_IMAGE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/fuzz/fuzz.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* A copy whose end touches an unreadable page, so that any over-read is a crash. It lasts until the
 * next call, which the functions below make too. */
char *guarded_copy(const void *bytes, size_t size);

/* The contents last until the next call. */
const image_contents_t *expect_read(const void *bytes, size_t size);
void expect_refused(const void *bytes, size_t size, const char *part_of_complaint);

/* "a(0+4 8+8) b(?) | g:16": the kernels, with each parameter's offset and size, and the globals. */
void expect_symbols(const code_t *code, const char *expected);

/* Each image made of the first `from` to `size - 1` bytes is refused. */
void expect_every_cut_refused(const void *bytes, size_t from, size_t size);
/* Damages the image at random; each result is refused, or read with sound contents. `reseal`, if
 * not NULL, then repairs a checksum, so that the damage reaches the code behind it. */
void expect_damage_survived(const void *bytes, size_t size, void (*reseal)(char *, size_t));
/* Fails each of the reader's allocations in turn. */
void expect_allocation_failures_survived(const void *bytes, size_t size);

#endif
