/* Images that chpl-gpu-cc did not make. */
#ifndef CONFORMANCE_READY_MADE_H
#define CONFORMANCE_READY_MADE_H

#include "tests/conformance/suite.h"

typedef struct {
  const char *bytes;
  size_t size;
} bytes_t;

/* Written by hand for compute_70. It has Chapel's three globals and `int ptx_launches = 7`, and:
 *   ptx_add(int *cells, int by, int64_t n), as add_to_each, for blocks of at most 128
 *   ptx_site(int64_t *site, int32_t ln, int32_t fn), as record_site
 *   ptx_read_node and ptx_read_object, as in globals.gpu.c; the latter counts in ptx_launches */
bytes_t written_ptx(void);
/* With the first `old` replaced. */
bytes_t edited_ptx(const char *old, const char *replacement);

/* These come from ready-made.cu, and skip the test where nvcc was missing. */
bytes_t nvcc_cubin(void);        /* sm_90 */
bytes_t nvcc_fatbin(void);       /* sm_90 and compute_75 */
bytes_t nvcc_older_cubin(void);  /* sm_75 */
bytes_t nvcc_older_fatbin(void); /* sm_75 and compute_75 */

/* A copy that ends where a forbidden page starts. */
bytes_t before_a_guard_page(bytes_t bytes);

#endif
