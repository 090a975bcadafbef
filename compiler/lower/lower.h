/* Turns LLVM IR, in either dialect of docs/ir.md, into code for each target.
 *
 * LLVM ends the process on a fatal error or when memory runs out, and so does this library, with a
 * message and status 1. So it belongs in a tool or a helper process, never in the runtime.
 */
#ifndef CHG_LOWER_H
#define CHG_LOWER_H

#include "gpu/code.h"

typedef struct {
  void *data; /* from malloc */
  size_t size;
} bytes_t;

typedef struct {
  char text[512];
} lower_error_t;

typedef struct {
  const char *host_triple;
  bool optimise_cpu;     /* GPU code is always optimised */
  bool sanitize_address; /* on the CPU */
  bool relax_atomics;    /* the seq_cst read-modify-writes of input that is IR */
  bool keep_lines;       /* in GPU code and in the embedded IR */
  bool may_stay_open; /* then only IR_TARGET can be built, if the module does leave symbols open */
  bool at_run_time;   /* no IR is embedded, and the code may rely on this host's C library */
  /* For some 15 ms a target, what befalls a code generator fails only its target. */
  bool generate_apart;
  /* Paths. The last three may be empty, or name nothing. */
  const char *clang, *lld, *ptxas, *libdevice, *rocm_bitcode;
  /* Each ends in NULL. If given, it replaces a family's usual targets. */
  const char *const *cpu_targets, *const *amd_targets;
} lower_options_t;

/* For this host, with the tools that configure found. */
lower_options_t chg_lower_default_options(void);

typedef struct lower_module lower_module_t;

/* Takes bitcode, or text that a NUL follows, and checks that devices can run it; NULL if not.
 * Borrows the options. `is_from_c` says that our own front end made it. */
lower_module_t *chg_lower_open(bytes_t ir, bool is_from_c, const lower_options_t *options,
                               lower_error_t *error);

/* The name is for messages. */
typedef struct {
  bytes_t ir;
  const char *name;
  bool is_from_c;
} lower_input_t;

/* What input `user` declares as `name` is what input `provider` defines as `symbol`. */
typedef struct {
  size_t user, provider;
  const char *name, *symbol;
} lower_link_t;

/* These are as chg_lower_open, but their errors name the inputs. The first makes one module of all.
 * The second opens the first input, with copies of the others' functions and imports of their
 * variables. The third gives a module that has only a code for SYMBOLS_TARGET. */
lower_module_t *chg_lower_open_merged(const lower_input_t *inputs, size_t count,
                                      const lower_options_t *options, lower_error_t *error);
lower_module_t *chg_lower_open_linked(const lower_input_t *inputs, size_t count,
                                      const lower_link_t *links, size_t link_count,
                                      const lower_options_t *options, lower_error_t *error);
lower_module_t *chg_lower_open_symbols(bytes_t ir, const lower_options_t *options,
                                       lower_error_t *error);
bool chg_lower_is_open(const lower_module_t *module);
void chg_lower_close(lower_module_t *module);

/* Whether this is a family ("cpu", "nvidia" or "amd"), or a target as code_t spells it, which
 * IR_TARGET is too. */
bool chg_lower_knows(const char *name);
/* Whether it is one of that family's targets. */
bool chg_lower_is_in_family(const char *target, const char *family);
/* Builds a target, or a family's usual ones, unless they are there. A failure keeps the rest. */
bool chg_lower_build(lower_module_t *module, const char *name, lower_error_t *error);
/* Starts other processes on these, which end in NULL, and borrows them. Each must then be given to
 * chg_lower_build, in this order. That only saves time: codes and errors stay the same. */
void chg_lower_look_ahead(lower_module_t *module, const char *const *names);
/* What has been built. It lasts until the next build, or the close. */
const code_t *chg_lower_codes(const lower_module_t *module, size_t *count);

/* A host object that registers each container while it is loaded. `handle`, if not NULL, names a
 * hidden variable for the first one's image. */
bool chg_lower_embed(const bytes_t *containers, size_t count, const char *handle,
                     const char *host_triple, bytes_t *object, lower_error_t *error);

#endif
