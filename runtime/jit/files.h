/* Whole files. On failure errno says why. */
#ifndef CHG_JIT_FILES_H
#define CHG_JIT_FILES_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *bytes; /* to be freed; aligned as a container's codes like to be */
  size_t size;
} blob_t;

/* From the start of a file that has `size` bytes. */
bool chg_file_read(int file, size_t size, blob_t *contents);
bool chg_file_write(int file, const void *bytes, size_t size);

#endif
