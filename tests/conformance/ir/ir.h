/* What the tests of IR images share. */
#ifndef CONFORMANCE_IR_H
#define CONFORMANCE_IR_H

#include "tests/conformance/suite.h"

/* A file of IR, and what chpl-gpu-cc made of it. */
typedef struct {
  const char *start, *end;
  chpl_gpu_image_t *const *ready;
} ir_file_t;

extern const ir_file_t neutral_ir, nvvm_ir, cuda_ir;

/* Skips the test on a machine that lacks LLVM, or the linker that this back end's code needs. */
void need_compiler(void);
/* A driver double loads what is compiled at run time, but has no CPU build of it to run. */
bool runs_compiled_ir(void);
/* Compiled at run time where that can run; otherwise it is only loaded, and the ready image runs.
 */
chpl_gpu_image_t *image_of(const ir_file_t *file, const char *any_kernel);
chpl_gpu_image_t *image_of_text(const char *text);

#define LAUNCH_IN(image, name, threads, block, shared, ...)                                        \
  finish_launch(cfg_for(image, name, threads, block, shared), ARGUMENTS(__VA_ARGS__))

/* What a launch of one thread prints. */
const char *printed_by(chpl_gpu_image_t *image, const char *name, void *argument);

#endif
