/* LLVM 19 drops an NVPTX atomic's ordering and cannot select a fence, so both are spelt out. */
#include "util/lower/nvidia.h"

static void fence_before(LLVMModuleRef ir, LLVMValueRef instruction, const char *fence) {
  LLVMBuilderRef builder = chg_ir_before(instruction);
  chg_ir_call(builder, fence, chg_ir_void(ir), NULL, 0);
  LLVMDisposeBuilder(builder);
}

/* Makes an access relaxed, and gives the ordering that it had. */
static LLVMAtomicOrdering relax(LLVMValueRef access) {
  LLVMAtomicOrdering ordering = LLVMAtomicOrderingNotAtomic;
  if (LLVMIsAAtomicCmpXchgInst(access)) {
    ordering = LLVMGetCmpXchgSuccessOrdering(access);
    if (LLVMGetCmpXchgFailureOrdering(access) != LLVMAtomicOrderingMonotonic)
      ordering = LLVMAtomicOrderingSequentiallyConsistent;
    LLVMSetCmpXchgSuccessOrdering(access, LLVMAtomicOrderingMonotonic);
    LLVMSetCmpXchgFailureOrdering(access, LLVMAtomicOrderingMonotonic);
  } else if (LLVMIsAAtomicRMWInst(access)) {
    ordering = LLVMGetOrdering(access);
    LLVMSetOrdering(access, LLVMAtomicOrderingMonotonic);
  } else if (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) {
    ordering = LLVMGetOrdering(access);
    if (ordering != LLVMAtomicOrderingNotAtomic) { /* PTX's volatile is relaxed, system-wide */
      LLVMSetOrdering(access, LLVMAtomicOrderingNotAtomic);
      LLVMSetVolatile(access, true);
    }
  }
  return ordering;
}

static void spell_out_ordering(LLVMModuleRef ir, LLVMValueRef instruction) {
  if (LLVMIsAFenceInst(instruction)) {
    fence_before(ir, instruction,
                 LLVMIsAtomicSingleThread(instruction) ? "chpl_gpu_fence_block"
                                                       : "chpl_gpu_fence_system");
    LLVMInstructionEraseFromParent(instruction);
    return;
  }
  LLVMAtomicOrdering ordering = relax(instruction);
  bool both = ordering >= LLVMAtomicOrderingAcquireRelease;
  if (both || ordering == LLVMAtomicOrderingRelease)
    fence_before(ir, instruction, "chpl_gpu_fence_system");
  if ((both && !LLVMIsAStoreInst(instruction)) || ordering == LLVMAtomicOrderingAcquire)
    fence_before(ir, LLVMGetNextInstruction(instruction), "chpl_gpu_fence_system");
}

void chg_nvidia_order_atomics(LLVMModuleRef ir) {
  EACH_FUNCTION(function, ir) {
    EACH_INSTRUCTION(instruction, function) {
      spell_out_ordering(ir, instruction);
    }
  }
}
