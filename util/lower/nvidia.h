/* The steps of NVIDIA's lowering. */
#ifndef CHG_LOWER_NVIDIA_H
#define CHG_LOWER_NVIDIA_H

#include "util/lower/module.h"

/* ---- nvidia_atomics.c: before the shim is linked ---- */

void chg_nvidia_order_atomics(LLVMModuleRef ir);

/* ---- nvidia_repairs.c: before code generation, and after it ---- */

void chg_nvidia_order_variables(LLVMModuleRef ir);
void chg_nvidia_respell_bit_tests(char *ptx);

#endif
