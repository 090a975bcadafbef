/* What both kinds of linking need to know of a module's symbols. */
#include "compiler/lower/link.h"

#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

void chg_values_add(values_t *values, LLVMValueRef value) {
  if ((values->count & (values->count - 1)) == 0)
    values->items =
        chg_allocated(reallocarray(values->items, 2 * values->count + 1, sizeof(LLVMValueRef)));
  values->items[values->count++] = value;
}

values_t chg_global_values(LLVMModuleRef ir) {
  values_t values = {0};
  EACH_FUNCTION(function, ir) {
    chg_values_add(&values, function);
  }
  EACH_GLOBAL(global, ir) {
    chg_values_add(&values, global);
  }
  EACH_IN_LIST(alias, LLVMGetFirstGlobalAlias(ir), LLVMGetNextGlobalAlias) {
    chg_values_add(&values, alias);
  }
  return values;
}

LLVMValueRef chg_named_value(LLVMModuleRef ir, const char *name) {
  LLVMValueRef value = LLVMGetNamedFunction(ir, name);
  value = value ? value : LLVMGetNamedGlobal(ir, name);
  return value ? value : LLVMGetNamedGlobalAlias(ir, name, strlen(name));
}

void chg_keep(LLVMModuleRef ir, values_t values) {
  for (size_t i = 0; i < values.count; i++)
    values.items[i] = LLVMConstPointerCast(values.items[i], chg_ir_pointer(ir));
  if (values.count) {
    LLVMValueRef array = LLVMConstArray2(chg_ir_pointer(ir), values.items, values.count);
    LLVMValueRef list = LLVMAddGlobal(ir, LLVMTypeOf(array), KEPT_LIST);
    LLVMSetInitializer(list, array);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
  }
  free(values.items);
}

void chg_release_kept(LLVMModuleRef ir) {
  LLVMValueRef list = LLVMGetNamedGlobal(ir, KEPT_LIST);
  if (list)
    LLVMDeleteGlobal(list);
}

symbol_kind_t chg_symbol_kind(LLVMValueRef value) {
  return LLVMIsDeclaration(value)                       ? SYMBOL_OPEN
         : LLVMGetLinkage(value) == LLVMExternalLinkage ? SYMBOL_STRONG
                                                        : SYMBOL_WEAK;
}

bool chg_is_reserved(const char *name) {
  static const char *const prefixes[] = {"llvm.", "chpl_gpu_", "chg_shim_", "__nv_", "__nvvm_"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++)
    if (chg_starts_with(name, prefixes[i]))
      return true;
  return chg_is_library_maths(name) ||
         chg_is_among(name, "printf snprintf vprintf __assertfail " LAUNCH_VARIABLES);
}

/* ---- Declarations against definitions ---- */

/* Two modules have types of their own for one struct. */
static bool are_alike(LLVMTypeRef a, LLVMTypeRef b) {
  if (a == b)
    return true;
  if (LLVMGetTypeKind(a) != LLVMGetTypeKind(b))
    return false;
  switch (LLVMGetTypeKind(a)) {
  case LLVMFunctionTypeKind:
    if (LLVMIsFunctionVarArg(a) != LLVMIsFunctionVarArg(b))
      return false;
    break;
  case LLVMStructTypeKind:
    if (LLVMIsPackedStruct(a) != LLVMIsPackedStruct(b))
      return false;
    break;
  case LLVMArrayTypeKind:
    if (LLVMGetArrayLength2(a) != LLVMGetArrayLength2(b))
      return false;
    break;
  default:
    return false;
  }
  unsigned count = LLVMGetNumContainedTypes(a);
  if (count != LLVMGetNumContainedTypes(b))
    return false;
  LLVMTypeRef *parts = chg_new_array(2 * (size_t)count, sizeof(LLVMTypeRef));
  LLVMGetSubtypes(a, parts);
  LLVMGetSubtypes(b, parts + count);
  bool alike = true;
  for (unsigned i = 0; i < count && alike; i++)
    alike = are_alike(parts[i], parts[count + i]);
  free(parts);
  return alike;
}

static uint64_t bytes_by_value(LLVMValueRef function, unsigned index) {
  LLVMAttributeRef by_value = chg_ir_attribute(function, (int)index + 1, "byval");
  return by_value ? chg_ir_size(LLVMGetGlobalParent(function), LLVMGetTypeAttributeValue(by_value))
                  : 0;
}

static bool are_passed_alike(LLVMValueRef a, LLVMValueRef b) {
  unsigned first = LLVMGetFunctionCallConv(a), second = LLVMGetFunctionCallConv(b);
  if ((first == LLVMFastCallConv) != (second == LLVMFastCallConv) ||
      (first == LLVMColdCallConv) != (second == LLVMColdCallConv))
    return false;
  for (unsigned i = 0; i < LLVMCountParams(a); i++)
    if (bytes_by_value(a, i) != bytes_by_value(b, i))
      return false;
  return true;
}

static bool is_written(LLVMValueRef address) {
  for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode =
        LLVMIsAConstantExpr(user) ? LLVMGetConstOpcode(user) : LLVMGetInstructionOpcode(user);
    bool writes = opcode == LLVMStore || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg;
    if (writes ? LLVMGetOperand(user, opcode == LLVMStore) == address
               : (opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast) && user != address &&
                     is_written(user))
      return true;
  }
  return false;
}

static bool is_real_for_integer(LLVMTypeRef real, LLVMTypeRef integer) {
  return (LLVMGetTypeKind(real) == LLVMFloatTypeKind ||
          LLVMGetTypeKind(real) == LLVMDoubleTypeKind) &&
         LLVMGetTypeKind(integer) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(integer) > 8;
}

bool chg_check_agreement(LLVMValueRef declared, const char *user, LLVMValueRef defined,
                         const char *provider, lower_error_t *error) {
  LLVMModuleRef ir = LLVMGetGlobalParent(declared);
  LLVMTypeRef wanted = LLVMGlobalGetValueType(declared), given = LLVMGlobalGetValueType(defined);
  const char *name =
      chg_ir_name(chg_starts_with(chg_ir_name(declared), "chg_") ? defined : declared);
  /* A declaration may leave out the length of an array, or all of a variable's type. */
  bool fits = LLVMIsAFunction(declared)
                  ? are_alike(wanted, given)
                  : LLVMTypeIsSized(given) && (!LLVMTypeIsSized(wanted) ||
                                               chg_ir_size(ir, wanted) <= chg_ir_size(ir, given));
  if (LLVMIsAGlobalVariable(defined) && LLVMIsGlobalConstant(defined) && is_written(declared))
    return chg_refuse(error, "%s writes to '%s', which %s defines as a constant", user, name,
                      provider);
  if (fits && !is_real_for_integer(wanted, given) && !is_real_for_integer(given, wanted))
    return !LLVMIsAFunction(defined) || are_passed_alike(declared, defined) ||
           chg_refuse(error,
                      "%s declares '%s' with another convention or other byval parameters "
                      "than %s defines it with",
                      user, name, provider);
  char *first = LLVMPrintTypeToString(wanted), *second = LLVMPrintTypeToString(given);
  chg_refuse(error, "%s declares '%s' as %.120s, but %s defines it as %.120s", user, name, first,
             provider, second);
  LLVMDisposeMessage(first);
  LLVMDisposeMessage(second);
  return false;
}

/* ---- What stays open ---- */

static void note_open_symbols(lower_module_t *module, LLVMModuleRef ir, const char *name) {
  values_t values = chg_global_values(ir);
  module->uses = chg_allocated(
      reallocarray(module->uses, module->use_count + values.count + 1, sizeof *module->uses));
  for (size_t i = 0; i < values.count; i++)
    if (LLVMIsDeclaration(values.items[i]) && LLVMGetFirstUse(values.items[i]))
      module->uses[module->use_count++] =
          (open_use_t){chg_format("%s", chg_ir_name(values.items[i])), name};
  free(values.items);
}

bool chg_absorb(lower_module_t *module, LLVMModuleRef other, const char *name,
                lower_error_t *error) {
  note_open_symbols(module, other, name);
  if (other == module->ir || !LLVMLinkModules2(module->ir, other))
    return true;
  lower_error_t cause = {"LLVM cannot link it"};
  chg_ir_take_error(module->context, &cause);
  return chg_refuse(error, "%s: %s", name, cause.text);
}

static const char *first_open_symbol(LLVMModuleRef ir) {
  values_t values = chg_global_values(ir);
  const char *open = NULL;
  for (size_t i = 0; i < values.count && !open; i++)
    if (LLVMIsDeclaration(values.items[i]) && !chg_is_reserved(chg_ir_name(values.items[i])))
      open = chg_ir_name(values.items[i]);
  free(values.items);
  return open;
}

bool chg_check_closed(lower_module_t *module, lower_error_t *error) {
  const char *open = first_open_symbol(module->ir);
  module->is_open = open != NULL;
  if (open && module->options->may_stay_open)
    return true;
  for (size_t i = 0; open && i < module->use_count; i++)
    if (strcmp(module->uses[i].symbol, open) == 0)
      return chg_refuse(error, "%s uses '%s', which no device has, and which is not defined in %s",
                        module->uses[i].user, open, module->searched);
  return chg_check_references(module, error);
}
