#!/bin/bash
# A kernel becomes a vector loop with no masks, in each usual spelling.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

[[ $(uname -m) == x86_64 ]] || skip 'this reads x86-64 instructions'

# vectorises BODY
vectorises() {
  kernel k.c <<KERNEL
typedef struct { double *a, *b, *c; int64_t n; } arrays_t;
#define CHAPEL(T) (T) chpl_gpu_getBlockIdxX() * (T)chpl_gpu_getBlockDimX() + (T)chpl_gpu_getThreadIdxX()
CHPL_GPU_KERNEL void k(double *a, double *b, double *c, double s, int64_t n, int m, arrays_t *p) { $1 }
KERNEL
  builds --code-only --arch x86-64-v3 k.c -o k.so
  objdump -d k.so >listing
  grep -Eq 'vmovupd +%ymm[0-9]+,[^ ]*\(%r([^s]|si)' listing || fail "no plain vector store for: $1"
}

triad='a[i] = b[i] + s * c[i];'
vectorises "int64_t i = chpl_gpu_global_id(); if (i < n) $triad"
vectorises "int i = (int)chpl_gpu_global_id(); if (i < m) $triad"
vectorises "int64_t i = CHAPEL(uint32_t); if (i >= n) return; $triad"
vectorises "int64_t i = CHAPEL(int64_t) + m; if (i > n) return; $triad"
vectorises "int64_t i = chpl_gpu_global_id(); if (i > 0 && i < n - 1) a[i] = b[i - 1] + b[i + 1];"
vectorises "int64_t i = chpl_gpu_global_id(); if (i < p->n) p->a[i] = p->b[i] + s * p->c[i];"
vectorises "int64_t x = chpl_gpu_global_id(), y = chpl_gpu_global_id_y(), i = y * n + x;
  if (x < n && y < m) $triad"
vectorises "int64_t i = chpl_gpu_global_id(); if (i >= n) return;
  if (i >= m) CHPL_GPU_HALT(\"%ld is past %d\", i, m); $triad"

# The commonest maths functions are vectorised, also in a helper, and need no library.
kernel k.c <<'KERNEL'
#include <math.h>
static float bell(float x) { return expf(-x * x) / log1pf(x) + tanhf(x); }
CHPL_GPU_KERNEL void k(float *a, float *b, int n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    a[i] = bell(a[i]) * bell(b[i]) + powf(a[i], b[i]) + (float)log(b[i] + 0.1);
}
KERNEL
builds --code-only --arch x86-64-v3 k.c -o k.so
objdump -d k.so >listing
has listing 'vdivps .*%ymm'
lacks listing 'call'
vectorises "int64_t i = chpl_gpu_global_id(); if (i < n) a[i] = __builtin_sin(b[i]) * __builtin_cos(c[i]);"

# splits BODY: it also needs no fibers.
splits() {
  vectorises "static CHPL_GPU_SHARED double tile[256];
    int t = (int)chpl_gpu_getThreadIdxX(); int64_t i = chpl_gpu_global_id(); $1"
  grep -q '<k.block>:' listing || fail "not split: $1"
}

barrier='chpl_gpu_force_sync();'
splits "tile[t] = b[i]; $barrier
  for (int step = m; step > 0; step /= 2) { if (t < step) tile[t] += tile[t + step]; $barrier }
  if (t == 0) *a = tile[0];"
splits "if (i >= n) return; tile[t] = b[i]; $barrier a[i] = tile[255 - t];"
splits "double sum = 0; for (; i < n; i += m) sum += b[i];
  if (t < 32) for (int d = 16; d > 0; d /= 2) sum += chpl_gpu_shuffle_down(sum, d);
  $barrier a[t] = sum;"
splits "for (; i < n; i += m) chpl_gpu_atomic_add_double(&tile[(int)b[i]], 1); $barrier a[t] = tile[t];"
! grep -qw lock listing || fail 'an atomic on shared memory is locked'
vectorises "for (int64_t i = chpl_gpu_global_id(); i < n; i += m) $triad"

# Members of records are stored as whole vectors, also in a grid-stride loop.
swap='{ double re = b[2 * i], im = b[2 * i + 1]; a[2 * i] = s * im; a[2 * i + 1] = s + re; }'
vectorises "int i = (int)chpl_gpu_global_id(); if (i < m) $swap"
vectorises "for (int64_t i = chpl_gpu_global_id(); i < n; i += m) $swap"

# joins WIDTH INDEX: a row may run on through blocks of that width; 0 is any, and nothing is none.
joins() {
  kernel k.c <<KERNEL
#define T chpl_gpu_getThreadIdxX()
#define B chpl_gpu_getBlockIdxX()
#define W chpl_gpu_getBlockDimX()
CHPL_GPU_KERNEL void k(double *a, int *flag) { a[$2] = 1; }
KERNEL
  builds --code-only --arch x86-64-v3 k.c -o k.so
  local found='' address
  # The library's constants lie at their own addresses in the file.
  address=$(nm -D k.so | sed -n 's/ R k\.rows$//p')
  [[ -z $address ]] || found=$(($(od -An -tu4 -N4 -j "0x$address" k.so)))
  [[ $found == "$1" ]] || fail "rows join at width '$found', not '$1', for: $2"
}

joins 0 'chpl_gpu_global_id()'
joins 0 '(int)(T + 1 + W * B) + 5000 * chpl_gpu_global_id_y()'
joins 128 'B * 128 + T'
joins '' 'B * W + T % 32'
joins '' 'B * W + T + __atomic_load_n(flag, __ATOMIC_ACQUIRE)'

# A small array stays in registers.
vectorises "int64_t i = chpl_gpu_global_id(); double f[19], sum = 0;
  for (int q = 0; q < 19; q++) sum += (f[q] = b[q * n + i]) * c[q] / (c[q + 19] + s);
  for (int q = 0; q < 19; q++) a[q * n + i] = f[q] / sum + f[q] * c[q] * (sum - c[q + 19]);"

# LLVM's AVX-512 code generator fails on a call that passes a vector of one bit.
cat >bit.ll <<'IR'
define internal <1 x i1> @choose(<1 x i1> %bit, i16 %n) noinline {
  %is_one = icmp eq i16 %n, 1
  %chosen = select i1 %is_one, <1 x i1> zeroinitializer, <1 x i1> %bit
  ret <1 x i1> %chosen
}
define void @k(ptr %place, <1 x i1> %bit, i16 %n) section "chpl_gpu_kernel" {
  %chosen = call <1 x i1> @choose(<1 x i1> %bit, i16 %n)
  %element = extractelement <1 x i1> %chosen, i32 0
  %word = zext i1 %element to i64
  store i64 %word, ptr %place
  ret void
}
IR
builds --arch x86-64-v4 bit.ll

# Any other failure there leaves that target out, unless it was named.
kernel wide.c <<'KERNEL'
CHPL_GPU_KERNEL void k(float *a) {
  static CHPL_GPU_SHARED float s[256];
  s[chpl_gpu_getThreadIdxX()] = a[chpl_gpu_global_id()];
  chpl_gpu_force_sync();
  a[chpl_gpu_global_id()] = 3 * s[255 - chpl_gpu_getThreadIdxX()];
}
KERNEL
cat >ld.lld <<SCRIPT
#!/bin/sh
! objdump -d /proc/self/fd/0 | grep -q zmm && exec "$LLD" "\$@"
SCRIPT
chmod +x ld.lld
"$tool" --lld "$PWD/ld.lld" --arch cpu --no-ir wide.c 2>log || fail "$(cat log)"
has wide.o x86-64-v3
lacks wide.o x86-64-v4
refuses 'cannot build for cpu' --lld "$PWD/ld.lld" --arch cpu --cpu-targets x86-64,x86-64-v4 wide.c
