/* chpl-gpu-jit: compiles IR for a device, for the runtime. Programs that have the static library
 * start whichever release is installed, so both command lines stay as they are. */
#include "compiler/jit/jit.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: chpl-gpu-jit TARGET <IR >CONTAINER\n"
    "       chpl-gpu-jit " JIT_SERVE_OPTION " [FURTHER-TARGET]\n"
    "Compiles LLVM IR for a device: once, or for each request of the chpl-gpu library.\n";

static bytes_t read_file(int file) {
  bytes_t contents;
  if (!chg_read_all(file, &contents))
    chg_die("cannot read the IR: %s", strerror(errno));
  return contents;
}

static void rewind_file(int file, bool empties) {
  if (lseek(file, 0, SEEK_SET) != 0 || (empties && ftruncate(file, 0) != 0))
    chg_die("cannot reuse a file: %s", strerror(errno));
}

/* Standard input is a socket, on which one byte announces each request and each reply. Both lie in
 * the file that is standard output, and standard error is a file for the request's messages. */
static void serve(const char *further_target) {
  enum { KEPT_HEAP_BYTES = 32 << 20 };
  chg_detach();
  /* Without these, each request would fault its pages in again. */
  mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
  mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES / 4);
  for (char token; read(STDIN_FILENO, &token, 1) == 1;) {
    rewind_file(STDERR_FILENO, true);
    rewind_file(STDOUT_FILENO, false);
    bytes_t request = read_file(STDOUT_FILENO);
    rewind_file(STDOUT_FILENO, true);
    job_t job = chg_job_read(request);
    lower_module_t *module = chg_job_run(&job, further_target);
    if (write(STDIN_FILENO, &token, 1) != 1)
      return;
    if (module)
      chg_lower_close(module);
    chg_job_free(&job);
    free(request.data);
  }
}

/* Tidying up takes LLVM a while, so both ways end with _exit. */
int main(int argc, char **argv) {
  if ((argc == 2 || argc == 3) && strcmp(argv[1], JIT_SERVE_OPTION) == 0) {
    serve(argv[2]);
    _exit(0);
  }
  if (argc != 2 || argv[1][0] == '-') {
    fputs(usage, stderr);
    return 2;
  }
  job_t job = {.kind = JIT_COMPILE_ALONE,
               .target = argv[1],
               .options = chg_lower_default_options(),
               .inputs = &(lower_input_t){.ir = read_file(STDIN_FILENO)},
               .input_count = 1};
  _exit(!chg_job_run(&job, NULL));
}
