/* Links the shims and the vendors' libraries into a module. */
#include "compiler/lower/module.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>

static void use_prefixed_names(LLVMModuleRef ir, LLVMModuleRef library, const char *prefix) {
  EACH_FUNCTION(function, ir) {
    if (!LLVMIsDeclaration(function))
      continue;
    char *name = chg_format("%s%s", prefix, chg_ir_name(function));
    LLVMValueRef named = LLVMGetNamedFunction(ir, name);
    if (named) {
      LLVMReplaceAllUsesWith(function, named);
      LLVMDeleteFunction(function);
    } else if (LLVMGetNamedFunction(library, name)) {
      chg_ir_rename(function, prefix, "");
    }
    free(name);
  }
}

/* The linker takes a linkonce definition only if something uses it. */
static void make_optional(LLVMValueRef global) {
  if (!LLVMIsDeclaration(global) && LLVMGetLinkage(global) == LLVMExternalLinkage)
    LLVMSetLinkage(global, LLVMLinkOnceODRLinkage);
}

static void make_internal(LLVMValueRef global) {
  if (LLVMGetLinkage(global) == LLVMLinkOnceODRLinkage)
    LLVMSetLinkage(global, LLVMInternalLinkage);
}

/* They describe the target that the code was first compiled for, and would prevent inlining. */
static void forget_target(LLVMValueRef function) {
  static const char *const attributes[] = {"target-cpu", "target-features", "no-builtins",
                                           "frame-pointer"};
  for (size_t i = 0; i < COUNT_OF(attributes); i++)
    chg_ir_remove_attribute(function, LLVMAttributeFunctionIndex, attributes[i]);
}

static void adopt_definitions(LLVMModuleRef ir) {
  EACH_GLOBAL(global, ir) {
    make_internal(global);
  }
  EACH_FUNCTION(function, ir) {
    make_internal(function);
    forget_target(function);
  }
}

/* Takes the buffer. */
static bool link_library(LLVMModuleRef ir, LLVMMemoryBufferRef bitcode, const char *prefix,
                         lower_error_t *error) {
  LLVMContextRef context = LLVMGetModuleContext(ir);
  LLVMModuleRef library;
  bool linked = !LLVMGetBitcodeModuleInContext2(context, bitcode, &library);
  if (linked) {
    LLVMSetTarget(library, LLVMGetTarget(ir));
    LLVMSetDataLayout(library, LLVMGetDataLayoutStr(ir));
    if (prefix)
      use_prefixed_names(ir, library, prefix);
    EACH_FUNCTION(function, library) {
      make_optional(function);
    }
    EACH_GLOBAL(global, library) {
      make_optional(global);
    }
    linked = !LLVMLinkModules2(ir, library);
  } else {
    LLVMDisposeMemoryBuffer(bitcode);
  }
  if (!linked) {
    if (!chg_ir_take_error(context, error))
      chg_refuse(error, "LLVM cannot link it");
    return false;
  }
  adopt_definitions(ir);
  return true;
}

static LLVMMemoryBufferRef buffer_of(bitcode_t shim) {
  return LLVMCreateMemoryBufferWithMemoryRange(shim.start, (size_t)(shim.end - shim.start), "shim",
                                               false);
}

LLVMModuleRef chg_open_shim(LLVMContextRef context, bitcode_t shim) {
  LLVMModuleRef library;
  if (LLVMGetBitcodeModuleInContext2(context, buffer_of(shim), &library))
    chg_die("cannot read the device shim");
  return library;
}

/* A shim as it is read once in a process, to look names up in. Reading it into a module's own
 * context takes longer than most steps of a small compilation. */
static LLVMModuleRef catalogue_of(bitcode_t shim) {
  typedef struct catalogue {
    struct catalogue *next;
    const char *start;
    LLVMModuleRef module;
  } catalogue_t;
  static catalogue_t *catalogues;
  for (const catalogue_t *each = catalogues; each; each = each->next)
    if (each->start == shim.start)
      return each->module;
  LLVMContextRef context =
      catalogues ? LLVMGetModuleContext(catalogues->module) : LLVMContextCreate();
  catalogue_t *added = chg_new_array(1, sizeof *added);
  *added = (catalogue_t){catalogues, shim.start, chg_open_shim(context, shim)};
  catalogues = added;
  return added->module;
}

static bool can_supply(LLVMModuleRef library, LLVMValueRef global) {
  if (!LLVMIsDeclaration(global))
    return false;
  LLVMValueRef namesake = LLVMGetNamedFunction(library, chg_ir_name(global));
  if (!namesake)
    namesake = LLVMGetNamedGlobal(library, chg_ir_name(global));
  return namesake && !LLVMIsDeclaration(namesake);
}

static bool needs(LLVMModuleRef ir, LLVMModuleRef library) {
  EACH_FUNCTION(function, ir) {
    if (can_supply(library, function))
      return true;
  }
  EACH_GLOBAL(global, ir) {
    if (can_supply(library, global))
      return true;
  }
  return false;
}

void chg_link_shim(LLVMModuleRef ir, bitcode_t shim, const char *prefix) {
  lower_error_t error;
  if (prefix)
    use_prefixed_names(ir, catalogue_of(shim), prefix);
  if (!needs(ir, catalogue_of(shim)))
    adopt_definitions(ir);
  else if (!link_library(ir, buffer_of(shim), NULL, &error))
    chg_die("cannot link the device shim: %s", error.text);
}

bool chg_link_file(LLVMModuleRef ir, const char *path, const char *prefix, lower_error_t *error) {
  LLVMMemoryBufferRef bitcode;
  char *message;
  lower_error_t cause;
  if (LLVMCreateMemoryBufferWithContentsOfFile(path, &bitcode, &message)) {
    chg_refuse(&cause, "%s", message);
    LLVMDisposeMessage(message);
  } else if (link_library(ir, bitcode, prefix, &cause)) {
    return true;
  }
  return chg_refuse(error, "%s: %s", path, cause.text);
}
