/* The trace's file, which is whole JSON after every write. Its user keeps callers apart. */
#ifndef CHG_TRACE_FILE_H
#define CHG_TRACE_FILE_H

#include "gpu/backend.h"

typedef struct {
  int descriptor;
  bool can_seek; /* a pipe cannot, and gets its closing brackets only at the end */
  uint64_t size; /* without those */
} trace_file_t;

/* A rank that is not negative goes into the name. */
status_t chg_trace_file_open(const char *path, int rank, trace_file_t *file);
/* On failure it sets errno, and the file stays as it was. */
bool chg_trace_file_append(trace_file_t *file, const char *text, size_t size);
void chg_trace_file_close(trace_file_t *file);

#endif
