/* The parts of chpl-gpu-cc. Each ends the program with a message if it cannot do its job. */
#ifndef CHG_CC_H
#define CHG_CC_H

#include "compiler/lower/support.h"

/* Owns its strings, and keeps a NULL after them. */
typedef struct {
  char **items;
  size_t count;
} list_t;

void chg_list_take(list_t *list, char *item);
void chg_list_add(list_t *list, const char *item);
void chg_list_free(list_t *list);

typedef struct {
  list_t inputs, architectures, cpu_targets, amd_targets;
  list_t clang_arguments; /* the user's, for the front end */
  char *output;
  char *dependency_file; /* NULL if none is wanted */
  const char *handle;
  bool code_only, without_ir, links;
  lower_options_t lowering;
} options_t;

void chg_parse_options(char **arguments, options_t *options);
void chg_options_free(options_t *options);

/* Gives target-neutral bitcode, and the file's rule for make if one is wanted. */
bytes_t chg_run_front_end(const options_t *options, const char *path, bytes_t *rule);
bool chg_is_cxx(const char *path);

bytes_t chg_read_file(const char *path);
/* Whole or not at all. */
void chg_replace_file(const char *path, bytes_t contents);
bool chg_same_file(const char *a, const char *b);
/* From the last dot of the last part; the end if there is none. */
const char *chg_extension(const char *path);

#endif
