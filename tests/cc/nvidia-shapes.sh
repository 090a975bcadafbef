#!/bin/bash
# The shapes of NVIDIA's code that its speed depends on, in the PTX and in what ptxas reports.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

# compiles PARAMETERS BODY [OPTION...]: out.ptx is the PTX of that kernel, without its helpers.
compiles() {
  kernel k.c <<KERNEL
#include <math.h>
typedef struct { float *data; long size; } array_t;
static CHPL_GPU_SHARED float tile[16][16];
static __attribute__((noinline, used)) void keep(array_t *in, float *data) { in->data = data; }
CHPL_GPU_KERNEL void k($1) {
  long i = chpl_gpu_global_id();
  $2
}
KERNEL
  builds --code-only --arch compute_70 k.c -o whole.ptx "${@:3}"
  sed -n '/\.entry k(/,/^}/p' whole.ptx >out.ptx
  [[ -z ${PTXAS-} ]] || "$PTXAS" -v -arch sm_90 whole.ptx -o out.cubin 2>report
}

# shuffles EXPRESSION REGEX
shuffles() {
  compiles 'float *a, double *b, unsigned n' "$1"
  has out.ptx "shfl\.sync\.$2"
  [[ $(grep -c shfl out.ptx) == $(grep -Ec "shfl\.sync\.$2" out.ptx) ]] || fail "$1: $(cat out.ptx)"
}

# A fixed step has its own form, bounded by the warp's last lane. Any other lane is tested.
shuffles 'a[i] = chpl_gpu_shuffle_down(a[i], 3);' 'down\.b32.*, 3, %r[0-9]+, -1;'
shuffles 'a[i] = chpl_gpu_shuffle_up(a[i], 31);' 'up\.b32.*, 31, 0, -1;'
shuffles 'a[i] = chpl_gpu_shuffle_down(a[i], -2);' 'up\.b32.*, 2, 0, -1;'
shuffles 'b[i] = chpl_gpu_shuffle_xor(b[i], 5);' 'bfly\.b32.*, 5, %r[0-9]+, -1;'
shuffles 'for (int d = 16; d; d /= 2) b[i] += chpl_gpu_shuffle_down(b[i], d);' 'down'
shuffles 'a[i] = chpl_gpu_shuffle_down(a[i], 33);' 'idx'
shuffles 'a[i] = chpl_gpu_shuffle_down(a[i], n);' 'idx\.b32.*, 31, -1;'
has out.ptx selp

# A pointer from memory is global, unless the kernel may have put another kind there.
generic='(ld|st)\.[bf]32'
copy='a->data[i] = b.data[i];'
compiles 'array_t *a, array_t b' "if (i >= b.size) CHPL_GPU_HALT(\"%ld\", i); $copy"
lacks out.ptx "$generic"
compiles 'array_t *a, array_t b' "tile[0][i] = 1; chpl_gpu_force_sync(); $copy b.data[0] = tile[0][1];"
lacks out.ptx "$generic"
for leak in 'a[i].data = tile[1];' 'keep(a + i, tile[i]);' 'a[i].size = (long)&tile[0][i];' \
  'float own[4] = {0}; keep(a + i, own);' 'a[i].data = i ? b.data : tile[0];' \
  'array_t c = b; a[i].data = (float *)&c;'; do
  compiles 'array_t *a, array_t b' "$leak chpl_gpu_force_sync(); $copy"
  has out.ptx 'st\.[bf]32'
done

# Loads start before a root's or a quotient's slow path, but never pass a store.
order() { grep -Eo '(ld|st)\.global|sqrt|div' out.ptx | cut -d. -f1 | paste -s -d ' ' >order; }
compiles 'float *a, float *b' 'float root = sqrtf(a[i]); a[i] = root * b[i] + b[i + 9];'
order
has order '^ld ld ld sqrt st$'
compiles 'float *a, float *b' 'a[i] = 3 / a[i]; a[i + 9] = b[i];'
order
has order '^ld div st ld st$'

# ptxas unrolls only a loop that ends by an inequality.
compiles 'float *a, int *at' 'float sum = 0;
  for (int j = at[i]; j < at[i + 1]; j++) sum += a[at[j]];
  a[i] = sum;'
[[ $(grep -Ec 'setp\.(lt|ge)\.s(32|64)' out.ptx) -gt 1 ]] || fail "$(cat out.ptx)"

# A check leaves the barriers in line, and a tiled product within 4 registers of what it had.
product='int t = (int)chpl_gpu_getThreadIdxX(), u = (int)chpl_gpu_getThreadIdxY();
  float sum = 0;
  for (long first = 0; first < n; first += 16) {
    long at = i * n + first + u;
    if (at >= size) STOP;
    tile[t][u] = a[at];
    chpl_gpu_force_sync();
    for (int j = 0; j < 16; j++) sum += tile[t][j] * tile[j][u];
    chpl_gpu_force_sync();
  }
  a[i] = sum;'
registers() { sed -n 's/.*Used \([0-9]*\) registers.*/\1/p' report; }
compiles 'float *a, long n, long size' "$product" '-DSTOP=(void)0'
[[ -z ${PTXAS-} ]] || unchecked=$(registers)
for stop in 'CHPL_GPU_HALT("%ld is past %ld", at, size)' 'chpl_gpu_halt(1, 2)'; do
  compiles 'float *a, long n, long size' "$product" "-DSTOP=$stop"
  has out.ptx 'barrier\.sync'
  [[ -z ${PTXAS-} ]] || (($(registers) <= unchecked + 4)) || fail "$stop: $(cat report)"
done

# A halt that goes on makes no call. It claims the mailbox, and fills each field of kernel_abi.h.
lacks out.ptx call
grep -Eo '(exch|st[.a-z]*)\.b[0-9]+ [^;]*\+[0-9]+\]' out.ptx | sed -n '/exch/,/release/p' |
  sed -E 's/.*\.b([0-9]+) .*\+([0-9]+)\]/\2:\1/' | head -n 10 | paste -s -d ' ' >fields
has fields '^8:32 16:64 24:32 28:32 40:32 44:32 32:64 48:32 64:8 8:32$'

# ptxas would take the low bits of a double as the first value of a 16-bit real.
kernel half.c <<<'_Float16 half = -7.75; __bf16 brain = 3; CHPL_GPU_KERNEL void k(void) {}'
builds --code-only --arch compute_70 half.c -o half.ptx
has half.ptx 'half\[2\] = \{192, 199\}'
has half.ptx 'brain\[2\] = \{64, 64\}'
