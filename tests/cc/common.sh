# shellcheck shell=bash
# What the tests of chpl-gpu-cc share. Each runs in a scratch folder of its own.
set -euo pipefail
export LC_ALL=C CHPL_GPU=cpu

: "${top_srcdir:?run this with make check}" "${top_builddir:?}"
tool=$top_builddir/chpl-gpu-cc
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
  echo "FAIL: $*" >&2
  exit 1
}

skip() {
  echo "SKIP: $*"
  exit 77
}

# has FILE REGEX, lacks FILE REGEX
has() {
  grep -aEq -- "$2" "$1" || fail "$1 lacks /$2/: $(head -c 2000 "$1")"
}

lacks() {
  ! grep -aE -- "$2" "$1" || fail "$1 has /$2/"
}

# kernel FILE: writes the device header and then standard input to the file.
kernel() {
  { echo '#include <chpl-gpu-device.h>' && cat; } >"$1"
}

# builds ARGUMENT...: the tool succeeds in silence.
builds() {
  "$tool" "$@" 2>log || fail "chpl-gpu-cc $*: $(cat log)"
  [[ ! -s log ]] || fail "chpl-gpu-cc $* said: $(cat log)"
}

# refuses REGEX ARGUMENT...: the tool ends with status 1 and says why.
refuses() {
  local status=0
  "$tool" "${@:2}" 2>log || status=$?
  ((status == 1)) || fail "chpl-gpu-cc ${*:2} ended with status $status: $(cat log)"
  has log "$1"
}

# link PROGRAM ARGUMENT...: builds a host program with the runtime.
link() {
  local compiler flags
  read -ra compiler <<<"$CC"
  read -ra flags <<<"${SANITIZER_CFLAGS-}"
  "$top_builddir/libtool" --quiet --tag=CC --mode=link "${compiler[@]}" "${flags[@]}" -no-install \
    -g -I"$top_srcdir/include" -I"$top_builddir/include" -o "$@" "$top_builddir/libchplgpu.la"
}

# A kernel `k` for driver.c, which prints element 99.
triple_kernel() {
  kernel "$1" <<'KERNEL'
CHPL_GPU_KERNEL void k(int64_t *a, int64_t n) {
  int64_t i = chpl_gpu_global_id();
  if (i < n)
    a[i] = 3 * i;
}
KERNEL
}

# llvm_tool NAME: prints the path of the one that goes with clang.
llvm_tool() {
  local path
  path=$("$CLANG" -print-prog-name="$1")
  [[ -x $path ]] && echo "$path"
}

# amd_layouts ARGUMENT...: builds kernels with every kind of parameter. Each AMD code object goes
# to TARGET.hsaco, and the container's "TARGET KERNEL OFFSET+SIZE..." lines to `stated`.
amd_layouts() {
  kernel layouts.c <<'KERNEL'
typedef struct { char tag; double weight; short cells[3]; } padded_t;
typedef struct __attribute__((packed)) { char tag; long value; } packed_t;
typedef struct { _Alignas(16) char bytes[3952]; } bulky_t;
typedef float four_t __attribute__((vector_size(16)));
void (*hook)(int);
CHPL_GPU_KERNEL void bulky(char c, bulky_t b, char *out) { *out = b.bytes[c]; }
CHPL_GPU_KERNEL void indirect(int n) { hook(n); }
CHPL_GPU_KERNEL void none(void) {}
CHPL_GPU_KERNEL void scalars(bool b, double d, short s, float f, char c, __int128 w, int *p, char e,
                             four_t v) { *p = b + d + s + f + c + (int)w + e + v[3]; }
CHPL_GPU_KERNEL void structs(char c, padded_t a, char d, packed_t b, long *out) {
  *out = c + a.cells[d] + b.value;
}
KERNEL
  builds "$@" layouts.c
  "$top_builddir/tests/cc/layouts" <layouts.o >stated
  has stated ' scalars 0\+88 88\+1 96\+8 104\+2 108\+4 112\+1 128\+16 144\+8 152\+1 160\+16$'
}
