/* How soon a kernel that was never seen before is ready: on the CPU against one run of clang, and
 * on NVIDIA against NVRTC. The helper and NVRTC are both warm, and the caches are on but cannot
 * help.
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/harness.h"
#include "build-config.h"
#include "chpl-gpu.h"

enum { N = 64, TEXT_BYTES = 1024, CODE_BYTES = 1 << 16 };

/* Each round's kernel sets a[i] to a new factor times i. */
typedef struct {
  const char *format; /* of the source, with %d for the factor */
  int32_t factor;
  char text[TEXT_BYTES], code[CODE_BYTES];
  size_t code_size;
  chpl_gpu_image_t *image;
  int64_t *array;
} side_t;

static const char ir[] = "declare i64 @chpl_gpu_global_id()\n"
                         "define void @k(ptr %%a, i64 %%n) section \"chpl_gpu_kernel\" {\n"
                         "  %%i = call i64 @chpl_gpu_global_id()\n"
                         "  %%inside = icmp slt i64 %%i, %%n\n"
                         "  br i1 %%inside, label %%body, label %%done\n"
                         "body:\n"
                         "  %%value = mul i64 %%i, %d\n"
                         "  %%place = getelementptr i64, ptr %%a, i64 %%i\n"
                         "  store i64 %%value, ptr %%place\n"
                         "  br label %%done\n"
                         "done:\n"
                         "  ret void\n"
                         "}\n";
static const char one_line[] = "long f(long x) { return %d * x; }\n";
static const char cuda[] = "extern \"C\" __global__ void k(long *a, long n) {\n"
                           "  long i = blockIdx.x * (long)blockDim.x + threadIdx.x;\n"
                           "  if (i < n) a[i] = %d * i;\n"
                           "}\n";

static void draw(void *state) {
  side_t *side = state;
  side->factor = (int32_t)(bench_random() % (1 << 30)) | 0x10101;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  (void)snprintf(side->text, sizeof side->text, side->format, side->factor);
  side->array = chpl_gpu_mem_array_alloc(N * sizeof *side->array, 0, 0, 0);
}

static void compile(void *state) {
  side_t *side = state;
  side->image = chpl_gpu_register_image(side->text, strlen(side->text));
  chpl_gpu_get_kernel(side->image, "k");
}

static void launch(side_t *side) {
  void *cfg = chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(side->image, "k"), (int64_t[]){N, 1, 1},
                                  (int[]){N, 1, 1}, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&side->array);
  chpl_gpu_arg_pass(cfg, &(int64_t){N});
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
}

static void compile_and_launch(void *state) {
  compile(state);
  launch(state);
}

static bool has_run_right(void *state) {
  side_t *side = state;
  int64_t values[N];
  chpl_gpu_copy(values, side->array, sizeof values, 0, 0);
  chpl_gpu_mem_free(side->array, 0, 0);
  chpl_gpu_unregister_image(side->image);
  bool right = true;
  for (int64_t i = 0; i < N; i++)
    right &= values[i] == i * side->factor;
  return right;
}

static bool runs_right(void *state) {
  side_t *side = state;
  side->image = chpl_gpu_register_image(side->code, side->code_size);
  launch(side);
  return has_run_right(side);
}

/* ---- clang, in the cache's folder ---- */

static char folder[] = "/tmp/chpl-gpu-bench-XXXXXX", source[PATH_MAX], object[PATH_MAX];

static void write_source(void *state) {
  side_t *side = state;
  draw(side);
  chpl_gpu_mem_free(side->array, 0, 0);
  FILE *file = fopen(source, "w");
  if (!file || fputs(side->text, file) < 0 || fclose(file) != 0)
    err(EXIT_FAILURE, "cannot write %s", source);
}

static void run_clang(void *unused) {
  (void)unused;
  const char *command[] = {CHG_BUILD_CLANG, "-O2", "-c", source, "-o", object, NULL};
  pid_t child;
  int status;
  if (posix_spawn(&child, command[0], NULL, NULL, (char *const *)command, environ) != 0 ||
      waitpid(child, &status, 0) < 0 || status != 0)
    errx(EXIT_FAILURE, "%s failed", command[0]);
}

/* Only x86 has the factor whole in an instruction. */
static bool has_object(void *state) {
  side_t *side = state;
  int file = open(object, O_RDONLY);
  ssize_t size = file < 0 ? -1 : read(file, side->code, sizeof side->code);
  if (file < 0 || close(file) != 0 || unlink(object) != 0 || size <= 0)
    return false;
#ifdef __x86_64__
  return memmem(side->code, (size_t)size, &side->factor, sizeof side->factor) != NULL;
#else
  return memcmp(side->code, "\177ELF", strlen("\177ELF")) == 0;
#endif
}

/* ---- NVRTC, which a node may lack ---- */

static struct {
  int (*create)(void **, const char *, const char *, int, const char **, const char **);
  int (*compile)(void *, int, const char **);
  int (*size)(void *, size_t *);
  int (*get)(void *, char *);
  int (*destroy)(void **);
  char target[32];
} nvrtc;

static bool open_nvrtc(void) {
  char beside_ptxas[PATH_MAX];
  const char *ptxas = CHG_BUILD_PTXAS;
  (void)snprintf(beside_ptxas, sizeof beside_ptxas, "%.*s../lib64/libnvrtc.so",
                 (int)(basename(ptxas) - ptxas), ptxas);
  void *library = dlopen("libnvrtc.so", RTLD_NOW);
  if (!library && !(library = dlopen(beside_ptxas, RTLD_NOW)))
    return false;
  *(void **)&nvrtc.create = dlsym(library, "nvrtcCreateProgram");
  *(void **)&nvrtc.compile = dlsym(library, "nvrtcCompileProgram");
  *(void **)&nvrtc.size = dlsym(library, "nvrtcGetCUBINSize");
  *(void **)&nvrtc.get = dlsym(library, "nvrtcGetCUBIN");
  *(void **)&nvrtc.destroy = dlsym(library, "nvrtcDestroyProgram");
  (void)snprintf(nvrtc.target, sizeof nvrtc.target, "-arch=sm_%d%d",
                 chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__COMPUTE_CAPABILITY_MAJOR),
                 chpl_gpu_query_attribute(0, CHPL_GPU_ATTRIBUTE__COMPUTE_CAPABILITY_MINOR));
  return nvrtc.get != NULL;
}

/* These are its quickest settings. An older release refuses the last, or the last two. */
static void run_nvrtc(void *state) {
  static int option_count = 3;
  const char *options[] = {nvrtc.target, "--minimal", "--no-cache"};
  side_t *side = state;
  void *program;
  if (nvrtc.create(&program, side->text, "k.cu", 0, NULL, NULL) != 0)
    errx(EXIT_FAILURE, "NVRTC does not start");
  while (option_count && nvrtc.compile(program, option_count, options) != 0)
    option_count--;
  if (!option_count || nvrtc.size(program, &side->code_size) ||
      side->code_size > sizeof side->code || nvrtc.get(program, side->code) ||
      nvrtc.destroy(&program))
    errx(EXIT_FAILURE, "NVRTC failed");
}

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_folder(void) {
  (void)nftw(folder, remove_file, 2, FTW_DEPTH | FTW_PHYS);
}

/* The one program is built under a name for each back end. */
int main(int argc, char **argv) {
  const char *backend = strstr(program_invocation_short_name, "nvidia") ? "nvidia" : "cpu";
  static side_t ours = {.format = ir}, peer;
  if (!mkdtemp(folder) || atexit(remove_folder) || setenv("CHPL_GPU_CACHE_DIR", folder, 1) != 0 ||
      setenv("CUDA_CACHE_PATH", folder, 1) != 0)
    err(EXIT_FAILURE, "cannot make a folder");
  (void)snprintf(source, sizeof source, "%s/one.c", folder);
  (void)snprintf(object, sizeof object, "%s/one.o", folder);
  bench_start(argc, argv, backend);
  draw(&ours);
  chpl_gpu_push_error_handler(NULL, NULL);
  compile(&ours);
  if (chpl_gpu_last_error() != CHPL_GPU_OK)
    bench_skip("the IR cannot be compiled here; chpl-gpu-jit needs LLVM");
  chpl_gpu_pop_error_handler();
  if (strcmp(backend, "cpu") == 0) {
    if (access(CHG_BUILD_CLANG, X_OK) != 0)
      bench_skip("there is no " CHG_BUILD_CLANG);
    peer.format = one_line;
    bench_compare(
        &(bench_job_t){"new kernel cpu", BENCH_TIME, 1, 0.5,
                       (bench_side_t){NULL, draw, compile_and_launch, has_run_right, &ours},
                       (bench_side_t){"clang -O2 -c", write_source, run_clang, has_object, &peer}});
  } else {
    if (!open_nvrtc())
      bench_skip("there is no NVRTC");
    peer.format = cuda;
    bench_compare(
        &(bench_job_t){"new kernel nvidia", BENCH_TIME, 1, 1,
                       (bench_side_t){NULL, draw, compile_and_launch, has_run_right, &ours},
                       (bench_side_t){"NVRTC, to a cubin", draw, run_nvrtc, runs_right, &peer}});
  }
  return bench_finish();
}
