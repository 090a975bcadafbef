/* Finds fields in files of "key: value" lines. */
#include "gpu/system_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool chg_read_field(const char *path, const char *key, char *value, size_t size) {
  FILE *file = fopen(path, "re");
  if (!file)
    return false;
  char line[PATH_MAX];
  bool found = false;
  while (!found && fgets(line, sizeof line, file))
    found = strncmp(line, key, strlen(key)) == 0;
  (void)fclose(file);
  if (found) {
    const char *text = line + strlen(key);
    text += strspn(text, " \t:");
    (void)snprintf(value, size, "%.*s", (int)strcspn(text, "\n"), text);
  }
  return found;
}

uint64_t chg_read_number(const char *path, const char *key, uint64_t otherwise) {
  char text[32], *end;
  if (!chg_read_field(path, key, text, sizeof text))
    return otherwise;
  uint64_t number = strtoull(text, &end, 10);
  return end == text ? otherwise : number;
}
