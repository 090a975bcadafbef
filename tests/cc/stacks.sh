#!/bin/bash
# Which kernels check their stacks, and the room that AMD's code objects leave them.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

# Recursion that has become a loop, and calls through pointers that cannot recurse, cost nothing.
kernel bounded.c <<'KERNEL'
static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
static int twice(int a) { return 2 * a; }
int (*hook)(int) = twice;
CHPL_GPU_KERNEL void k(int *a) { *a = hook(gcd(a[0], a[1])); }
KERNEL
builds --code-only --arch compute_70 bounded.c -o out.ptx
lacks out.ptx 'stacksave|context_slot|overflow'

kernel deep.c <<'KERNEL'
static int odd(int n);
static __attribute__((noinline)) int even(int n) { volatile int own = n; return n ? odd(n - 1) * own : 1; }
static __attribute__((noinline)) int odd(int n) { volatile int own = n; return n ? even(n - 1) / own : 0; }
CHPL_GPU_KERNEL void k(int *a) { *a = even(*a); }
KERNEL
builds --code-only --arch compute_70 deep.c -o out.ptx
[[ $(grep -c stacksave out.ptx) -ge 3 ]] || fail 'the kernel and both functions must look'

# Large frames may fill the stack, and then halt, with or without optimisation.
kernel large.c <<'KERNEL'
static int64_t descend(int64_t depth) {
  volatile char own[200000];
  own[depth] = 1;
  chpl_gpu_force_sync();
  return (depth ? descend(depth - 1) : 0) + own[depth];
}
CHPL_GPU_KERNEL void k(int64_t *a, int64_t n) { if (chpl_gpu_global_id() == 99) a[99] = descend(DEPTH); }
KERNEL
for level in -O0 -O2; do
  builds --arch cpu $level -DDEPTH='n / n' large.c
  link fits "$top_srcdir/tests/cc/driver.c" large.o
  [[ $(./fits) == 2 ]] || fail "two frames do not fit at $level"
  builds --arch cpu $level -DDEPTH=n large.c
  link overflows "$top_srcdir/tests/cc/driver.c" large.o
  ! ./overflows 2>log || fail "a hundred frames fit at $level"
  has log 'stack overflow'
  has log "in kernel 'k'"
done

readobj=$(llvm_tool llvm-readobj) || skip "all passed but AMD's, which needs llvm-readobj"
for target in gfx90a gfx1100; do
  builds --code-only --arch $target deep.c -o out.hsaco
  bytes=$("$readobj" --notes out.hsaco | awk '/private_segment_fixed_size/ { print $NF }')
  ((bytes >= 20480 && bytes < 22000)) || fail "$target has $bytes bytes of stack"
done
