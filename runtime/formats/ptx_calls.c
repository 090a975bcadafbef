/* Finds which kernels of a PTX module can reach the driver's printf. */
#include <stdlib.h>

#include "runtime/formats/ptx_parser.h"

typedef struct {
  span_t callee, caller;
  code_kernel_t *kernel; /* in place of a caller, if the callee is this kernel */
  bool is_followed;
} call_edge_t;

static const span_t printer = {DRIVER_PRINTF, sizeof DRIVER_PRINTF - 1};

static bool add_call(parser_t *parser, call_edge_t call) {
  return chg_list_append(parser->reading, &parser->calls, &call, sizeof call);
}

bool chg_ptx_note_call(parser_t *parser, span_t caller) {
  /* A call through a register may go anywhere. */
  if (at(parser, ".callprototype") || at(parser, ".calltargets"))
    return add_call(parser, (call_edge_t){printer, .caller = caller});
  if (!at(parser, "call"))
    return true;
  parser_t ahead = *parser;
  do
    chg_ptx_advance(&ahead);
  while (ahead.kind == PTX_DIRECTIVE);
  if (consume(&ahead, "(")) {
    chg_ptx_advance(&ahead); /* the one result */
    if (!consume(&ahead, ")") || !consume(&ahead, ","))
      return add_call(parser, (call_edge_t){printer, .caller = caller});
  }
  bool is_named = ahead.kind == PTX_WORD && !span_starts_with(ahead.token, "%");
  return add_call(parser, (call_edge_t){is_named ? ahead.token : printer, .caller = caller});
}

static int by_callee(const void *left, const void *right) {
  span_t a = ((const call_edge_t *)left)->callee, b = ((const call_edge_t *)right)->callee;
  return a.size == b.size ? memcmp(a.bytes, b.bytes, a.size) : a.size < b.size ? -1 : 1;
}

/* Adds the callers of a function that prints to those that do. */
static bool follow(parser_t *parser, span_t name, list_t *printers) {
  call_edge_t *calls = parser->calls.items, *end = calls + parser->calls.count,
              key = {.callee = name};
  call_edge_t *call = bsearch(&key, calls, parser->calls.count, sizeof key, by_callee);
  if (!call || call->is_followed)
    return true;
  while (call > calls && by_callee(call - 1, &key) == 0)
    call--;
  for (; call < end && by_callee(call, &key) == 0; call++) {
    call->is_followed = true;
    if (call->kernel)
      call->kernel->never_prints = false;
    else if (!chg_list_append(parser->reading, printers, &call->caller, sizeof call->caller))
      return false;
  }
  return true;
}

bool chg_ptx_find_silent_kernels(parser_t *parser, size_t first) {
  list_t *kernels = &parser->found->kernels, printers = {0};
  if (parser->has_aliases || first == kernels->count)
    return true;
  for (size_t i = first; i < kernels->count; i++) {
    code_kernel_t *kernel = (code_kernel_t *)kernels->items + i;
    kernel->never_prints = true;
    if (!add_call(parser, (call_edge_t){{kernel->name, strlen(kernel->name)}, .kernel = kernel}))
      return false;
  }
  qsort(parser->calls.items, parser->calls.count, sizeof(call_edge_t), by_callee);
  bool has_room = follow(parser, printer, &printers);
  for (size_t i = 0; has_room && i < printers.count; i++)
    has_room = follow(parser, ((const span_t *)printers.items)[i], &printers);
  return has_room;
}
