/* What passes between the runtime and chpl-gpu-jit. Programs that have the static library start
 * whichever release of the helper is installed, so these layouts may only gain new jobs. */
#ifndef CHG_FORMATS_LINKING_H
#define CHG_FORMATS_LINKING_H

#include "runtime/formats/span.h"

#define JIT_SERVE_OPTION "--serve"

typedef enum {
  JIT_COMPILE_ALONE, /* gives the module's code, or its symbols if it leaves some open */
  JIT_LIST_SYMBOLS,
  JIT_COMPILE_LINKED, /* gives the first module's code, with what it uses of the others */
} jit_job_t;

/* As CHPL_GPU_JIT_DEBUG numbers its choices. */
typedef enum { JIT_DEBUG_OFF, JIT_DEBUG_LINES, JIT_DEBUG_ON } jit_debug_t;

/* A request is this header, then the target, each module's IR, each link, and each module's name
 * for messages. All but the headers are fields: a size in 8 bytes, that many bytes, and a NUL. */
typedef struct {
  uint32_t job, debug, module_count, link_count;
} jit_request_t;

/* The name that module `user` leaves open follows it, and then the symbol of module `provider`
 * that the name stands for. */
typedef struct {
  uint32_t user, provider;
} jit_link_t;

/* ---- Replies ----
 * A reply is a container. It may have records of IR with these two targets, which no device fits.
 */

/* The record's variables are the module's symbols, each with its kind for a size. Its code is the
 * module's source_filename, or empty. */
#define SYMBOLS_TARGET "symbols"
typedef enum { SYMBOL_OPEN, SYMBOL_WEAK, SYMBOL_STRONG } symbol_kind_t;

/* The record's code lists the places that must get the address of another module's variable. Each
 * is this header, then as fields the variable that holds the place and the provider's variable. */
#define IMPORTS_TARGET "imports"
typedef struct {
  uint64_t offset, addend, provider;
} jit_import_t;

/* The names of variables that a module has only for the sake of linking start with this. */
#define LINKING_PREFIX "chg_link_"
#define STATIC_PREFIX LINKING_PREFIX "static_"

/* A variable's name as its source has it. */
static inline const char *shown_name(const char *name) {
  return strncmp(name, STATIC_PREFIX, strlen(STATIC_PREFIX)) ? name : name + strlen(STATIC_PREFIX);
}

/* These two consume the front of `rest`, and give false if it ends too soon. */
static inline bool take_header(span_t *rest, void *header, size_t size) {
  if (!span_copy(*rest, 0, header, size))
    return false;
  *rest = span_from(*rest, size);
  return true;
}

static inline bool take_field(span_t *rest, span_t *field) {
  uint64_t size;
  if (!take_header(rest, &size, sizeof size) || size >= rest->size || rest->bytes[size])
    return false;
  *field = span_part(*rest, 0, size);
  *rest = span_from(*rest, size + 1);
  return true;
}

#endif
