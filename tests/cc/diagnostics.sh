#!/bin/bash
# What kernel files may and may not hold.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

# refuses_code REGEX CODE
refuses_code() {
  kernel bad.c <<<"$2"
  refuses "$1" --arch cpu bad.c
  [[ ! -e bad.o ]] || fail "an object was written for: $2"
}

K='CHPL_GPU_KERNEL void k'
refuses_code 'bad.c:2:.*undeclared identifier' "$K(int *a) { *a = b; }"
refuses_code "'helper' calls 'getenv', which no device has" "#include <stdlib.h>
  static void *helper(void) { return getenv(\"A\"); } $K(void **a) { *a = helper(); }"
refuses_code "'free' is declared with another type" "int free(double); $K(double a) { free(a); }"
refuses_code "CHPL_GPU_MAX_THREADS of kernel 'k' must come to" "CHPL_GPU_MAX_THREADS(0) $K(void) {}"
refuses_code 'from 1 to 1024' "CHPL_GPU_MIN_BLOCKS(2.5) $K(void) {}"
refuses_code 'from 1 to 1024' "CHPL_GPU_REQUIRED_BLOCK(32, 32, 2) $K(void) {}"
refuses_code "'f' has CHPL_GPU_MAX_THREADS, but is not a kernel" 'CHPL_GPU_MAX_THREADS(8) void f(void) {}'
refuses_code 'requires blocks of 16 threads, but allows at most 8' \
  "CHPL_GPU_MAX_THREADS(8) CHPL_GPU_REQUIRED_BLOCK(4, 4, 1) $K(void) {}"
refuses_code "uses the variable 'elsewhere'" "extern int elsewhere; $K(int *a) { *a = elsewhere; }"
refuses_code "kernel 'k' must return void" 'CHPL_GPU_KERNEL int k(void) { return 0; }'
refuses_code 'cannot take variable arguments' "$K(int a, ...) {}"
refuses_code "'k' uses long double" "$K(double *a) { *a = (double)(*a * 1.1L); }"
refuses_code "'k' uses inline assembly" "$K(void) { __asm__(\"nop\"); }"
refuses_code 'variable length' "$K(int *a) { int v[*a]; v[0] = 1; *a = v[0]; }"
refuses_code "'first' uses variable arguments" "#include <stdarg.h>
  static int first(int n, ...) { va_list v; va_start(v, n); return va_arg(v, int); }
  $K(int *a) { *a = first(1, 2); }"
refuses_code 'constructors' '__attribute__((constructor)) static void early(void) {}'
refuses_code 'cannot take its address' "$K(void **a) { *a = (void *)printf; }"
refuses_code 'not a number or a pointer' "struct s { int a[9]; }; $K(struct s v) { printf(\"%d\", v); }"
refuses_code "'chpl_haltFlag' belongs to the launch" "int chpl_haltFlag; $K(int **a) { *a = &chpl_haltFlag; }"
refuses_code "'p' cannot start with the address of a shared" 'static CHPL_GPU_SHARED int s; int *p = &s;'
refuses_code 'cannot have an initializer' 'static CHPL_GPU_SHARED int s = 1;'
refuses_code '40000 bytes of parameters; the limit is 4008' "struct s { char a[40000]; }; $K(struct s v) {}"
refuses_code 'aligned to 64 bytes; the limit is 16' "struct s { _Alignas(64) char a; }; $K(struct s v) {}"
refuses_code "'k' uses inline assembly" "$K(long *a) { __asm__(\"\" : \"+r\"(*a)); }"
refuses_code "'k' uses inline assembly" '__attribute__((nvptx_kernel)) void k(void) { __asm__("exit;"); }'
refuses_code "'k' uses inline assembly" "$K(int *a) { __asm__ goto(\"nop\" :::: end); *a = 1; end:; }"
refuses_code 'larger than 8 bytes' "$K(_Atomic __int128 *a) { *a = 1; }"

# An _Atomic member is refused just where the host's compiler would lay its struct out otherwise.
types='typedef struct { int a, b; } pair; union five { char a[5]; }; struct wide { long a[3]; };
  typedef struct { _Alignas(8) int a; int b; } aligned;'
members='_Atomic aligned a; _Atomic struct wide b; _Atomic pair *c, d; _Atomic int e; int last;'
kernel good.c <<<"$types struct s { char first; $members }; $K(struct s *s) { s->last = 1; }"
builds --arch ir good.c
for member in '_Atomic pair m' 'const _Atomic(pair) m[2]' '_Atomic union five m' \
  '_Atomic _Complex double m' '_Atomic struct { short a, b; } m'; do
  refuses_code "member 'm' is an _Atomic" "$types
    struct s { char first; $member; int last; }; $K(struct s *s) { s->last = 1; }"
done

# refuses_ir REGEX BODY [DECLARATIONS]
refuses_ir() {
  echo "${3-} define void @k(ptr %a) section \"chpl_gpu_kernel\" { $2 ret void }" >bad.ll
  refuses "$1" --arch cpu bad.ll
}
refuses_ir "'k' uses long double" '%x = load fp128, ptr %a'
refuses_ir 'must have a name' '' 'define void @0() section "chpl_gpu_kernel" { ret void }'
refuses_ir 'larger than 8 bytes' 'cmpxchg ptr %a, i128 0, i128 1 monotonic monotonic'
refuses_ir 'larger than 8 bytes' 'atomicrmw xchg ptr %a, i128 1 monotonic'
refuses_ir 'points to shared' '' 'define spir_kernel void @l(ptr addrspace(3) %p) { ret void }'
refuses_ir 'misaligned' 'atomicrmw add ptr %a, i64 1 monotonic, align 4'
refuses_ir "'s' has an initial value" 'store i32 1, ptr addrspace(3) @s' '@s = addrspace(3) global i32 7'
refuses_ir 'asks for clusters' 'call void asm "exit;", ""()' '!nvvm.annotations = !{!0}
  !0 = !{ptr @k, !"kernel", i32 1, !"cluster_dim_x", i32 2}'
refuses_ir "calls '.*__mulsc3' with the wrong type" \
  '%x = call <2 x float> @__mulsc3(float 1.0, float 1.0, float 1.0, float 1.0)' \
  'declare <2 x float> @__mulsc3(float, float, float, float)'
refuses_ir "'c' cannot start with the address of a shared" \
  'call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @c, i64 8, i1 false)' \
  '@s = global i32 undef, section "chpl_gpu_shared" @c = private constant [2 x ptr] [ptr @s, ptr @s]'

# A warning appears once, however many targets there are.
kernel warns.c <<<"$K(double x) { CHPL_GPU_HALT(\"%d\", x); }"
"$tool" warns.c 2>log
[[ $(grep -c 'warning: format' log) == 1 ]] || fail "$(cat log)"
refuses 'error: format' -Werror warns.c
kernel none.c <<<'void unmarked(void) {}'
"$tool" --arch cpu none.c 2>log
has log 'no function is marked CHPL_GPU_KERNEL'

# A usual target that cannot be built is a warning, and one that was asked for an error.
kernel maths.c <<<"#include <math.h>
  $K(double *a) { *a = sin(*a); }"
"$tool" --libdevice= maths.c 2>log
has log "warning: .*cannot build for nvidia: 'sin' needs .*libdevice"
refuses "'sin' needs .*libdevice" --libdevice= --arch nvidia maths.c
refuses 'maths.c: .*LLVM' --libdevice maths.c --arch nvidia maths.c
sed -i s/sin/sqrt/ maths.c
builds --libdevice= --ptxas= maths.c
has maths.o 'sqrt\.rn\.f64'
refuses 'needs .*ptxas' --ptxas= --arch sm_90 warns.c
printf '#!/bin/sh\nkill -KILL $$\n' >killed && chmod +x killed
refuses 'was killed' --ptxas ./killed --libdevice= maths.c
kernel large.c <<<"$K(int *a) { static CHPL_GPU_SHARED int s[12289]; s[*a] = 1; *a = s[1]; }"
refuses '49156 bytes of static shared memory; the limit is 49152' --arch nvidia large.c

# LLVM ends its process at this one, and that too costs only the target.
kernel cycle.c <<<"void *self = &self; __attribute__((annotate(\"note\"))) int noted; $K(void) {}"
(trap '' CHLD && exec "$tool" --amd-targets gfx90a cycle.c 2>log) || fail "$(cat log)"
has log 'warning: cycle.c: cannot build for nvidia: LLVM: Circular'
lacks log 'for amd'
has cycle.o 'amdhsa--gfx90a'

# The C headers, with the host's types, and host code that no kernel reaches.
kernel headers.c <<'KERNEL'
#include <assert.h>
#include <chpl-gpu.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
static_assert(_Generic(INT64_C(1), long: 1) && _Generic((uint64_t)1, unsigned long: 1), "");
static_assert(sizeof(long double) == 16 && sizeof(int_fast32_t) == 8, "");
static_assert((CHAR_MIN < 0) == SIGNED_CHAR, "");
void *for_the_host(void);
void *for_the_host(void) { return fprintf(stderr, "%g", M_PI) ? malloc(1) : NULL; }
CHPL_GPU_KERNEL void k(int64_t n, atomic_int *a) {
  assert(n > 0);
  printf("%" PRId64 " %" PRIdMAX " %d\n", n, (intmax_t)n, abs(atomic_fetch_add(a, 1)));
}
KERNEL
signed=1
[[ $(uname -m) == x86_64 ]] || signed=0
builds -std=c11 -Wall -Wextra -Wconversion -pedantic -DSIGNED_CHAR=$signed headers.c
builds --target=aarch64-linux-gnu --arch compute_70 -DSIGNED_CHAR=0 headers.c
readelf -h headers.o >out
has out AArch64

# Each level doubles the calls, so inlining all of them would never end.
{
  echo 'static int64_t f0(int64_t x) { return x ^ chpl_gpu_global_id(); }'
  for level in $(seq 40); do
    echo "static int64_t f$level(int64_t x) { return f$((level - 1))(f$((level - 1))(x) * 3); }"
  done
  echo "$K(int64_t *a) { *a = f40(*a); }"
} | kernel deep.c
builds --arch cpu,compute_70 deep.c
