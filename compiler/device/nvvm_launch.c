/* What NVVM IR calls that concerns the launch: its grid, its text and its failure. Also
 * two atomics, which every target must treat as it does the others. */
#include "compiler/device/nvvm.h"

#define DEFINE_AXIS(axis, A)                                                                       \
  ALWAYS("llvm.nvvm.read.ptx.sreg.ctaid." axis, uint32_t, void) {                                  \
    return chpl_gpu_getBlockIdx##A();                                                              \
  }                                                                                                \
  ALWAYS("llvm.nvvm.read.ptx.sreg.nctaid." axis, uint32_t, void) {                                 \
    return chpl_gpu_getGridDim##A();                                                               \
  }

DEFINE_AXIS("x", X)
DEFINE_AXIS("y", Y)
DEFINE_AXIS("z", Z)

ALWAYS("llvm.trap", void, void) {
  chpl_gpu_halt_at(NULL, 0, 0, "the kernel trapped");
}

ALWAYS("__assertfail", void, const char *condition, const char *file, int32_t line,
       const char *function, size_t character_size) {
  (void)character_size;
  chpl_gpu_halt_at(file, line, 0, "%s: assertion '%s' failed", function, condition);
}

ALWAYS("vprintf", int, const char *format, const void *bytes) {
  return format ? (int)chg_shim_print(format, bytes, bytes ? AS_VPRINTF : 0) : -1;
}

/* ---- The atomics that are intrinsics up to LLVM 20 ---- */

#define DEFINE_STEP(op, space)                                                                     \
  ALWAYS("llvm.nvvm.atomic.load." #op ".32.p" #space, unsigned,                                    \
         __attribute__((address_space(space))) unsigned *place, unsigned limit) {                  \
    return chpl_gpu_atomic_##op##_uint((unsigned *)place, limit);                                  \
  }

DEFINE_STEP(inc, 0)
DEFINE_STEP(inc, 1)
DEFINE_STEP(inc, 3)
DEFINE_STEP(dec, 0)
DEFINE_STEP(dec, 1)
DEFINE_STEP(dec, 3)
