/* Loads a shared library from memory. Each load is a file of its own, so it has its own globals. */
#include "gpu/cpu/module.h"

#include "gpu/cpu/device.h"
#include "gpu/cpu/device_limits.h"
#include "gpu/system_files.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PATH_BYTES = 128 };

struct gpu_module {
  const code_symbols_t *symbols;
  void *library;
  held_file_t file; /* stays open, since debuggers and symbolizers read the library by its path */
  gpu_function_t functions[]; /* in the order of symbols->kernels */
};

static bool holds(const code_t *code, uint64_t offset, uint64_t size) {
  return offset <= code->size && size <= code->size - offset;
}

/* The loader maps segments without checking, and dies of SIGBUS on one that is cut off. */
static bool is_whole(const code_t *code) {
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  if (!holds(code, 0, sizeof header))
    return false;
  memcpy(&header, code->bytes, sizeof header);
  if (!holds(code, header.e_phoff, header.e_phnum * sizeof segment))
    return false;
  for (size_t i = 0; i < header.e_phnum; i++) {
    memcpy(&segment, (const char *)code->bytes + header.e_phoff + i * sizeof segment,
           sizeof segment);
    if (segment.p_type == PT_LOAD && !holds(code, segment.p_offset, segment.p_filesz))
      return false;
  }
  return true;
}

static status_t cannot(const char *action) {
  return chg_fail(errno == ENOMEM || errno == ENOSPC ? CHPL_GPU_ERR_OUT_OF_MEMORY
                                                     : CHPL_GPU_ERR_DEVICE,
                  "cannot %s to load CPU code: %s", action, strerror(errno));
}

static status_t write_file(gpu_module_t *module, const code_t *code) {
  if (!chg_file_hold(memfd_create("chpl-gpu-kernels", MFD_CLOEXEC), &module->file))
    return cannot("make a file in memory");
  if (!chg_file_write(module->file.descriptor, 0, code->bytes, code->size))
    return cannot("fill a file in memory");
  return CHPL_GPU_OK;
}

/* Writes a path of the file, and tries it. `owner` is "/proc/self" or "/proc/thread-self", which is
 * resolved: to a debugger "self" is itself, and getpid() is wrong where /proc is another
 * namespace's. Each bit of `spelling` adds a step that leads nowhere, and so gives another name. */
static bool find_path(const char *owner, unsigned spelling, int descriptor, char path[PATH_BYTES]) {
  char task[32] = "", steps[2 * 32 + 1] = "";
  if (readlink(owner, task, sizeof task - 1) < 0)
    return false;
  for (char *end = steps; spelling; spelling /= 2)
    end = stpcpy(end, spelling % 2 ? "/." : "//");
  (void)snprintf(path, PATH_BYTES, "/proc/%s/fd%s/%d", task, steps, descriptor);
  int opened = open(path, O_RDONLY | O_CLOEXEC);
  return opened >= 0 && close(opened) == 0;
}

/* The loader takes a library for one that it has loaded under the same name, and a descriptor's
 * number comes round again if the program has closed it. */
static status_t choose_path(const gpu_module_t *module, char path[PATH_BYTES]) {
  static atomic_uint spelling;
  for (;; spelling++) {
    /* The process's folder is empty once its first thread has ended. */
    if (!find_path("/proc/self", spelling, module->file.descriptor, path) &&
        !find_path("/proc/thread-self", spelling, module->file.descriptor, path))
      return cannot("open a file in /proc");
    void *namesake = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!namesake)
      return CHPL_GPU_OK;
    dlclose(namesake);
  }
}

static status_t find_symbol(gpu_module_t *module, const char *name, void **address) {
  *address = dlsym(module->library, name);
  if (!*address)
    return chg_fail(CHPL_GPU_ERR_BAD_IMAGE, "the CPU code lacks '%s', which its image lists", name);
  return CHPL_GPU_OK;
}

static status_t find_optional(gpu_module_t *module, const char *symbol, const char *suffix,
                              void **address) {
  char *name;
  if (asprintf(&name, "%s%s", symbol, suffix) < 0)
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for a module");
  *address = dlsym(module->library, name);
  free(name);
  return CHPL_GPU_OK;
}

static status_t find_kernel(gpu_module_t *module, const code_kernel_t *kernel,
                            gpu_function_t *function) {
  const char *symbol = kernel->symbol ? kernel->symbol : kernel->name;
  void *entry = NULL, *joined_width = NULL;
  if (kernel->flags & KERNEL_COOPERATES)
    TRY(find_optional(module, symbol, CPU_BLOCK_SUFFIX, &entry));
  else
    TRY(find_optional(module, symbol, CPU_ROWS_SUFFIX, &joined_width));
  bool needs_fibers = kernel->flags & KERNEL_COOPERATES && !entry;
  if (!entry)
    TRY(find_symbol(module, symbol, &entry));
  *function = (gpu_function_t){.entry = (cpu_entry_t)entry,
                               .static_shared = kernel->static_shared,
                               .warp_size = chg_cpu_warp_size(),
                               .joined_width = joined_width,
                               .cooperates = needs_fibers};
  return CHPL_GPU_OK;
}

static status_t load(gpu_module_t *module, const code_t *code) {
  TRY(write_file(module, code));
  char path[PATH_BYTES];
  TRY(choose_path(module, path));
  module->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!module->library) {
    const char *reason = dlerror();
    return chg_fail(CHPL_GPU_ERR_BAD_IMAGE, "the dynamic loader refuses the %s code: %s",
                    code->target, reason ? reason : "out of memory");
  }
  for (size_t i = 0; i < code->symbols->kernel_count; i++)
    TRY(find_kernel(module, &code->symbols->kernels[i], &module->functions[i]));
  return CHPL_GPU_OK;
}

status_t chg_cpu_module_load(int device, const code_t *code, gpu_module_t **module) {
  (void)device;
  if (!is_whole(code))
    return chg_fail(CHPL_GPU_ERR_BAD_IMAGE, "the %s code is not a whole shared library",
                    code->target);
  gpu_module_t *made =
      calloc(1, sizeof *made + code->symbols->kernel_count * sizeof *made->functions);
  if (!made)
    return chg_fail(CHPL_GPU_ERR_OUT_OF_MEMORY, "no memory for a module");
  made->symbols = code->symbols;
  status_t status = load(made, code);
  if (status == CHPL_GPU_OK)
    *module = made;
  else
    chg_cpu_module_unload(made);
  return status;
}

void chg_cpu_module_unload(gpu_module_t *module) {
  if (module->library)
    dlclose(module->library);
  chg_file_release(&module->file);
  free(module);
}

/* Kernels and globals both start with their name. */
static int compare_name(const void *name, const void *symbol) {
  return strcmp(name, *(const char *const *)symbol);
}

static const void *find_listed(const char *name, const void *list, size_t count, size_t size) {
  return count > 0 ? bsearch(name, list, count, size, compare_name) : NULL;
}

status_t chg_cpu_module_function(gpu_module_t *module, const char *name, gpu_function_t **function,
                                 gpu_function_info_t *info) {
  const code_symbols_t *symbols = module->symbols;
  const code_kernel_t *kernel =
      find_listed(name, symbols->kernels, symbols->kernel_count, sizeof *kernel);
  *function = kernel ? &module->functions[kernel - symbols->kernels] : NULL;
  if (kernel)
    *info = (gpu_function_info_t){.max_block_threads = CPU_MAX_BLOCK_THREADS,
                                  .static_shared = kernel->static_shared,
                                  .params_known = kernel->params_known,
                                  .param_count = kernel->param_count,
                                  .params = kernel->params};
  return CHPL_GPU_OK;
}

status_t chg_cpu_module_global(gpu_module_t *module, const char *name, void **address,
                               size_t *size) {
  const code_symbols_t *symbols = module->symbols;
  const code_global_t *global =
      find_listed(name, symbols->globals, symbols->global_count, sizeof *global);
  *address = NULL;
  *size = global ? global->size : 0;
  return global ? find_symbol(module, global->symbol ? global->symbol : name, address)
                : CHPL_GPU_OK;
}
