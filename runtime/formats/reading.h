/* What the readers of the several formats share. A function here that gives false or NULL has set
 * the reading's verdict, and its caller only passes the failure on. */
#ifndef CHG_FORMATS_READING_H
#define CHG_FORMATS_READING_H

#include "runtime/formats/reader.h"
#include "runtime/formats/span.h"

/* ---- reading.c: one call of chg_image_read ---- */

typedef struct {
  void *storage; /* becomes the contents' */
  image_verdict_t verdict;
  image_complaint_t *complaint;
} reading_t;

void chg_reading_complain(reading_t *reading, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Makes the verdict IMAGE_BAD, and is false. */
#define REFUSE(reading, ...) (chg_reading_complain(reading, __VA_ARGS__), false)

/* Zeroed memory that lasts as long as the storage. */
void *chg_reading_allocate(reading_t *reading, size_t count, size_t size);
char *chg_reading_string(reading_t *reading, span_t text);
/* Sets the code's target, a name such as sm_90a or gfx90a:xnack+. */
bool chg_found_target(reading_t *reading, code_t *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void chg_storage_release(void *storage);

/* An array that grows in the storage; all zero is empty. */
typedef struct {
  void *items;
  size_t count, capacity;
} list_t;

bool chg_list_append(reading_t *reading, list_t *list, const void *item, size_t size);

/* ---- symbols.c ---- */

/* What NVIDIA's code calls to print. */
#define DRIVER_PRINTF "vprintf"

/* Symbols in the order found. Their names and parameters are in the storage. */
typedef struct {
  bool hidden; /* the code may have symbols, and none of them can be seen */
  list_t kernels, globals;
} findings_t;

/* Checks a kernel's next parameter against `*end`, where the last one ended, and moves that on. */
bool chg_found_parameter(reading_t *reading, const char *kernel, uint64_t offset, uint64_t size,
                         uint64_t *end);
bool chg_found_kernel(reading_t *reading, findings_t *found, code_kernel_t kernel);
bool chg_found_global(reading_t *reading, findings_t *found, code_global_t global);
/* Sorts the findings, and merges those that have the same name. */
const code_symbols_t *chg_findings_symbols(reading_t *reading, findings_t *found);
/* Whether a compiler gives this name to a literal or a table of its own, which no one writes. */
bool chg_is_compiler_constant(const char *name);

/* ---- The formats ----
 * Each reader sets the code's format and target, narrows its bytes if need be, and adds to the
 * findings. */

bool chg_is_ptx(span_t image);
bool chg_read_ptx(reading_t *reading, span_t image, code_t *code, findings_t *found);
bool chg_is_elf(span_t image);
bool chg_read_elf(reading_t *reading, span_t image, code_t *code, findings_t *found);
bool chg_is_fatbin(span_t image);
bool chg_read_fatbin(reading_t *reading, span_t image, code_t *code, findings_t *found);
bool chg_is_bitcode(span_t image);
bool chg_is_llvm_ir(span_t image); /* bitcode or text */
bool chg_read_llvm_ir(span_t image, code_t *code, findings_t *found);
/* Reads any of those formats. `nul_follows` speaks of the byte after the image. */
bool chg_read_ready_made(reading_t *reading, span_t image, bool nul_follows, code_t *code);

/* Gives the processor's name, or NULL if this release does not know it. */
const char *chg_amd_processor(uint32_t elf_flags);

/* What it gives is in the storage. */
bool chg_decompress_bundle(reading_t *reading, span_t image, span_t *plain);

/* These two readers append a code_t for each alternative. */
bool chg_is_bundle(span_t image);
bool chg_read_bundle(reading_t *reading, span_t image, list_t *codes);
bool chg_is_container(span_t image);
bool chg_read_container(reading_t *reading, span_t image, list_t *codes);

#endif
