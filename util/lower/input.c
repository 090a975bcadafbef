/* Reads any producer's IR, and clears away what only held for the machine that it had in mind. */
#include "util/lower/module.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <stdlib.h>
#include <string.h>

#define NEUTRAL_LAYOUT "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"

enum { LAST_ADDRESS_SPACE = 5 };

/* ---- Parsing ---- */

/* Bitcode starts with its producer's name, such as LLVM19.1.7, in characters of 6 bits. Gives that
 * major version, or 0. */
static unsigned producer_version(bytes_t bitcode) {
  enum { FIRST_BIT = 134, CHARACTER_BITS = 6, LENGTH = 8 };
  static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
  uint64_t bits;
  if (bitcode.size < FIRST_BIT / 8 + sizeof bits)
    return 0;
  memcpy(&bits, (const char *)bitcode.data + FIRST_BIT / 8, sizeof bits);
  char name[LENGTH + 1] = "";
  for (int i = 0; i < LENGTH; i++)
    name[i] = alphabet[bits >> (FIRST_BIT % 8 + i * CHARACTER_BITS) & 63];
  return chg_starts_with(name, "LLVM") ? (unsigned)strtoul(name + strlen("LLVM"), NULL, 10) : 0;
}

/* LLVM may misread newer bitcode without a word. */
static bool check_version(bytes_t bitcode, lower_error_t *error) {
  unsigned own, producer = producer_version(bitcode);
  LLVMGetVersion(&own, NULL, NULL);
  return producer <= own ||
         chg_refuse(error,
                    "the bitcode is from LLVM %u, which is newer than the LLVM %u that chpl-gpu "
                    "was built with",
                    producer, own);
}

/* Text that names no layout would get LLVM's default, in which an i64 is aligned to 4. */
static LLVMMemoryBufferRef with_default_layout(bytes_t text) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  const char *start = text.data;
  if (chg_starts_with(start, byte_order_mark))
    start += strlen(byte_order_mark);
  char *whole = chg_format("target datalayout = \"" NEUTRAL_LAYOUT "\" %s", start);
  LLVMMemoryBufferRef buffer =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(whole, strlen(whole), "line");
  free(whole);
  return buffer;
}

static bool parse(lower_module_t *module, bytes_t ir, lower_error_t *error) {
  if (ir.size > MAX_IR_BYTES)
    return chg_refuse(error, "the IR has %zu bytes; the limit is 1 GiB", ir.size);
  bool is_bitcode = ir.size >= 4 && (memcmp(ir.data, "BC\xC0\xDE", 4) == 0 ||
                                     memcmp(ir.data, "\xDE\xC0\x17\x0B", 4) == 0);
  if (is_bitcode && !check_version(ir, error))
    return false;
  LLVMMemoryBufferRef buffer =
      is_bitcode ? LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.data, ir.size, "bitcode")
                 : with_default_layout(ir);
  char *message;
  if (!LLVMParseIRInContext(module->context, buffer, &module->ir, &message))
    return chg_ir_verify(module->ir, error);
  chg_refuse(error, "invalid IR: %s", message);
  LLVMDisposeMessage(message);
  return false;
}

static bool take_neutral_layout(LLVMModuleRef ir, lower_error_t *error) {
  const char *triple = LLVMGetTarget(ir);
  if (chg_starts_with(triple, "amdgcn") || chg_starts_with(triple, "spir"))
    return chg_refuse(error, "the IR is for %s, but must be neutral or NVVM IR", triple);
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(ir);
  for (unsigned space = 0; space <= LAST_ADDRESS_SPACE; space++)
    if (LLVMPointerSizeForAS(layout, space) != sizeof(uint64_t) ||
        LLVMByteOrder(layout) != LLVMLittleEndian)
      return chg_refuse(error, "the IR must be little-endian with 64-bit pointers, unlike \"%s\"",
                        LLVMGetDataLayoutStr(ir));
  LLVMSetDataLayout(ir, NEUTRAL_LAYOUT);
  return true;
}

static bytes_t write_bitcode(LLVMModuleRef ir) {
  LLVMModuleRef copy = LLVMCloneModule(ir);
  LLVMStripModuleDebugInfo(copy);
  bytes_t bitcode = chg_ir_take_bytes(LLVMWriteBitcodeToMemoryBuffer(copy));
  LLVMDisposeModule(copy);
  return bitcode;
}

/* ---- Attributes ---- */

/* An optimiser may have proved these, but the shim reads memory, waits and halts. */
static const char *const stale_facts[] = {"memory", "speculatable", "willreturn", "nosync"};

static bool may_reach_shim(LLVMValueRef function) {
  return !function || !LLVMIsDeclaration(function) ||
         !(LLVMGetIntrinsicID(function) || chg_is_library_maths(chg_ir_name(function)));
}

static void suit_any_target(LLVMValueRef function) {
  for (size_t i = 0; i < COUNT_OF(stale_facts); i++) {
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, stale_facts[i]);
    EACH_INSTRUCTION(call, function) {
      if (LLVMIsACallInst(call) && may_reach_shim(chg_ir_callee(call)))
        LLVMRemoveCallSiteEnumAttribute(call, (unsigned)LLVMAttributeFunctionIndex,
                                        chg_ir_attribute_kind(stale_facts[i]));
    }
  }
  chg_ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
  if (chg_ir_attribute(function, LLVMAttributeFunctionIndex, "optnone")) {
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
  }
}

/* MLIR leaves an alloca where it is needed. Past the first block it would make the stack dynamic,
 * which GPUs lack. So a loop uses the same bytes each time round. */
static void hoist_allocas(LLVMValueRef function) {
  EACH_INSTRUCTION(instruction, function) {
    if (!LLVMIsAAllocaInst(instruction) || !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0)) ||
        LLVMGetInstructionParent(instruction) == LLVMGetEntryBasicBlock(function))
      continue;
    LLVMBuilderRef builder = chg_ir_before(chg_ir_first_instruction(function));
    LLVMInstructionRemoveFromParent(instruction);
    LLVMInsertIntoBuilder(builder, instruction);
    LLVMDisposeBuilder(builder);
  }
}

/* Each target has its own names for scopes, and x86 takes any that it lacks for one thread's. */
static void widen_scopes(LLVMValueRef function) {
  EACH_INSTRUCTION(instruction, function) {
    bool accesses = LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction);
    if (LLVMIsAAtomicCmpXchgInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
        LLVMIsAFenceInst(instruction) ||
        (accesses && LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic))
      LLVMSetAtomicSingleThread(instruction, LLVMIsAtomicSingleThread(instruction));
  }
}

static void clear_peculiarities(LLVMModuleRef ir) {
  chg_ir_run_passes(ir, NULL, "function(lower-invoke)"); /* nothing on a device unwinds */
  EACH_FUNCTION(function, ir) {
    LLVMSetComdat(function, NULL);
    hoist_allocas(function);
    widen_scopes(function);
    if (may_reach_shim(function))
      suit_any_target(function);
  }
  EACH_GLOBAL(global, ir) {
    LLVMSetComdat(global, NULL);
    if (!*chg_ir_name(global))
      chg_ir_rename(global, "unnamed", "");
  }
}

bool chg_read_input(lower_module_t *module, bytes_t ir, lower_error_t *error) {
  if (!parse(module, ir, error) || !take_neutral_layout(module->ir, error))
    return false;
  module->bitcode = write_bitcode(module->ir);
  clear_peculiarities(module->ir);
  return true;
}

/* ---- The IR as a target, for devices that the others leave out ---- */

static bool knows(const char *target) {
  return strcmp(target, IR_TARGET) == 0;
}

static bool build_usual(lower_module_t *module, lower_error_t *error) {
  (void)error;
  if (module->bitcode.data)
    chg_lower_add_code(module, CODE_IR, IR_TARGET, module->bitcode);
  module->bitcode.data = NULL;
  return true;
}

const lower_family_t chg_ir_family = {
    .name = IR_TARGET, .knows = knows, .build_usual = build_usual};
