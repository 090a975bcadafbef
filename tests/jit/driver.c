/* A host program for the scripts beside it.
 *   driver HABIT [FILE...]  registers the files, launches `k` by its bare name, prints element 99
 * HABIT is what the program does about children and its standard files; see adopt_habit. */
#include <chpl-gpu.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 100 };

static void reap(int signal_number) {
  (void)signal_number;
  while (waitpid(-1, NULL, WNOHANG) > 0)
    continue;
}

static void adopt_habit(const char *habit) {
  if (strcmp(habit, "ignores") == 0)
    (void)signal(SIGCHLD, SIG_IGN);
  if (strcmp(habit, "reaps") == 0)
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
  for (int file = 0; file <= STDERR_FILENO && strcmp(habit, "closes") == 0; file++)
    close(file);
  if (strcmp(habit, "wanders") == 0 && chdir("/") != 0)
    abort();
}

static void register_file(const char *path) {
  int file = open(path, O_RDONLY);
  size_t size = (size_t)lseek(file, 0, SEEK_END);
  void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
  if (bytes == MAP_FAILED)
    abort();
  close(file);
  chpl_gpu_register_image(bytes, size);
}

int main(int argc, char **argv) {
  int output = dup(STDOUT_FILENO);
  for (int i = 2; i < argc; i++)
    register_file(argv[i]);
  adopt_habit(argv[1]);
  chpl_gpu_init();
  int64_t n = N, last, *array = chpl_gpu_mem_array_alloc(N * sizeof *array, 0, 0, 0);
  void *cfg = chpl_gpu_init_kernel_cfg("k", N, 32, 2, 0, 0, 0, 0, 0);
  chpl_gpu_arg_pass(cfg, (void *)&array);
  chpl_gpu_arg_pass(cfg, &n);
  chpl_gpu_launch_kernel(cfg);
  chpl_gpu_deinit_kernel_cfg(cfg);
  chpl_gpu_memcpy(-1, &last, 0, array + N - 1, sizeof last, 0, 0, 0);
  chpl_gpu_finalize();
  return dprintf(output, "%lld\n", (long long)last) < 0;
}
