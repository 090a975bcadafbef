#!/bin/bash
# AddressSanitizer reports a kernel's overflow, with its line.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

[[ ${SANITIZERS-} != *thread* ]] || skip 'AddressSanitizer cannot run beside ThreadSanitizer'

# overflows REGEX: standard input is the kernel, which overflows on its line 5.
overflows() {
  kernel k.c
  builds -O2 -g -fsanitize=address,undefined --arch cpu k.c
  link program -fsanitize=address "$top_srcdir/tests/cc/driver.c" k.o
  ! ./program >report 2>&1 || fail 'the overflow was not noticed'
  has report "AddressSanitizer: $1"
  has report '#0 .* in k .*k\.c:5'
}

overflows heap-buffer-overflow <<'KERNEL'
CHPL_GPU_KERNEL void k(int64_t *a, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i <= n)
    a[i] = i;
}
KERNEL

overflows global-buffer-overflow <<'KERNEL'
int64_t table[99];
CHPL_GPU_KERNEL void k(int64_t *a, int64_t n) {
  chpl_gpu_force_sync();
  a[0] = table[n - 1];
}
KERNEL
