/* Memory of every kind, each with a host copy to which a plain loop does what the runtime should.
 */
#ifndef CONFORMANCE_MIRROR_H
#define CONFORMANCE_MIRROR_H

#include "tests/conformance/suite.h"

typedef struct {
  uint8_t *memory, *model;
  size_t size;
  c_sublocid_t place; /* as a caller would name it */
} mirror_t;

/* Each of every_kind twice: on the first device and on the last. */
enum { MIRRORS = 2 * COUNT(every_kind) };

mirror_t *new_mirrors(size_t size);
void assert_mirrored(const mirror_t *mirror);

#endif
