#!/bin/bash
# Short, straight kernels take a quicker way through the compiler at run time. Random ones must do
# what the host's compiler makes of the same text, in blocks and grids of many shapes.
# SHORT_SEEDS names other kernels to try.
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?}/tests/jit/common.sh"
count=12

pick() {
  local choices=("$@")
  picked=${choices[RANDOM % $#]}
}

# Each thread writes only its own place, and reads either that or the other array.
write_kernel() {
  local place value guard
  pick uint8_t uint16_t uint32_t uint64_t float double
  echo "KERNEL(k$1, $picked) {"
  pick int uint32_t int64_t
  echo "$picked x = X, y = Y, i = y * WIDE + x;"
  pick 'x >= n' 'x < 3 || x >= n' 'i % 3 == 0' 'y == 1' 'b[i] > 99' 0
  guard=$picked
  pick i 'i + 5' '2 * i + 1' 'LAST - i'
  place=$picked
  pick "a[$place]" 'b[i]' 'b[x + 1]' 'b[3 * i]' 'b[n]' 'b[(int)b[i]]' 'i % 64' 'x / 16'
  value=$picked
  pick 'b[i + 2]' '(i & 127)' 'y' "$((RANDOM % 100))" '(b[i] < 50 ? n % 8 : x % 32)'
  echo "if (!($guard)) a[$place] = ($value) * 3 + $picked; }"
}

cat >main.c <<'C'
#include <chpl-gpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 8 * (LAST + 1) };
static int X, Y;
static struct { const char *name; void (*run)(void *, void *, int), (*fill)(void *); } all[99], *end = all;

#define KERNEL(name, T) \
  static void name(T *a, T *b, int n); \
  static void run_##name(void *a, void *b, int n) { name(a, b, n); } \
  static void fill_##name(void *a) { for (int i = 0; i <= LAST; i++) ((T *)a)[i] = (T)(rand() % 200); } \
  __attribute__((constructor)) static void add_##name(void) { *end++ = (__typeof__(*end)){#name, run_##name, fill_##name}; } \
  static void name(T *a, T *b, int n)
#include "kernels.h"

int main(int argc, char **argv) {
  static char ir[99][1 << 14];
  static uint64_t a[LAST + 1], b[LAST + 1], got[LAST + 1];
  chpl_gpu_init();
  for (int i = 1; i < argc; i++) {
    FILE *file = fopen(argv[i], "rb");
    chpl_gpu_register_image(ir[i], fread(ir[i], 1, sizeof ir[i], file));
    fclose(file);
  }
  void *on_a = chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0), *on_b = chpl_gpu_mem_array_alloc(BYTES, 0, 0, 0);
  for (int round = 0; round < 20 * (end - all); round++) {
    __typeof__(end) kernel = &all[round / 20];
    int block[] = {1 + rand() % (round % 2 ? 9 : 150), 1 + rand() % 2, 1};
    int64_t threads[] = {block[0] * (1 + rand() % (WIDE / block[0])), block[1] * (1 + rand() % 2), 1};
    int n = rand() % (int)(threads[0] + 9);
    kernel->fill(a);
    kernel->fill(b);
    chpl_gpu_copy(on_a, a, BYTES, 0, 0);
    chpl_gpu_copy(on_b, b, BYTES, 0, 0);
    void *launch = chpl_gpu_kernel_cfg(chpl_gpu_get_kernel(NULL, kernel->name), threads, block, 0, 0, 0);
    chpl_gpu_arg_pass(launch, &on_a);
    chpl_gpu_arg_pass(launch, &on_b);
    chpl_gpu_arg_pass(launch, &n);
    chpl_gpu_launch_kernel(launch);
    chpl_gpu_deinit_kernel_cfg(launch);
    chpl_gpu_copy(got, on_a, BYTES, 0, 0);
    for (Y = 0; Y < threads[1]; Y++)
      for (X = 0; X < threads[0]; X++)
        kernel->run(a, b, n);
    if (memcmp(got, a, BYTES) != 0) {
      printf("%s is wrong in blocks of %d by %d\n", kernel->name, block[0], block[1]);
      return 1;
    }
  }
  chpl_gpu_finalize();
}
C

cat >device.h <<'C'
#include <chpl-gpu-device.h>
#define KERNEL(name, T) CHPL_GPU_KERNEL void name(T *a, T *b, int n)
#define X (chpl_gpu_getBlockIdxX() * chpl_gpu_getBlockDimX() + chpl_gpu_getThreadIdxX())
#define Y (chpl_gpu_getBlockIdxY() * chpl_gpu_getBlockDimY() + chpl_gpu_getThreadIdxY())
C
sizes=(-DWIDE=300 -DLAST=4095)

# Each has a module of its own, since one kernel that is not short would take the rest the long way.
for seed in ${SHORT_SEEDS:-1}; do
  RANDOM=$seed
  for ((k = 0; k < count; k++)); do
    write_kernel $k >k$k.c
    builds --code-only --arch ir -include device.h "${sizes[@]}" k$k.c -o k$k.bc
  done
  cat k*.c >kernels.h
  link main main.c "${sizes[@]}"
  ./main k*.bc || fail "seed $seed: $(cat kernels.h)"
done
