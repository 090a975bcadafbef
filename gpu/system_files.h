/* Reads what Linux says in /proc and /sys. */
#ifndef CHG_SYSTEM_FILES_H
#define CHG_SYSTEM_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From the first line that starts with `key`, what follows any blanks and colons after it. */
bool chg_read_field(const char *path, const char *key, char *value, size_t size);
/* The number that such a field starts with, or `otherwise`. */
uint64_t chg_read_number(const char *path, const char *key, uint64_t otherwise);

#endif
