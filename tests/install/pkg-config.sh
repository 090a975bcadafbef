#!/bin/bash
# Builds and runs programs by pkg-config alone, shared and static, against a tree that was moved, or
# against the one whose .pc files are in the folder given.
# shellcheck source=tests/install/common.sh
. "${top_srcdir:?}/tests/install/common.sh"
if (($#)); then
  export PKG_CONFIG_PATH=$1
else
  # Only pkgconf, from 1.8 on, copes with a blank.
  install_and_move "moved$(! "$PKG_CONFIG" --atleast-pkgconfig-version 1.8 || echo ' ')tree"
  PKG_CONFIG_PATH=$(dirname "$(in_tree chpl-gpu.pc)")
  export PKG_CONFIG_PATH
fi
export CHPL_GPU=auto CHPL_GPU_NO_CPU_MODE_WARNING=1 CHPL_GPU_UNIFIED_BACKING=mapped
export ASAN_OPTIONS=detect_leaks=0 # MPI's

variable() { "$PKG_CONFIG" --variable="$1" chpl-gpu | sed 's/\\ / /g'; }
libdir=$(variable libdir)
kernel_compiler=$(variable kernel_compiler)
read -ra cc <<<"$CC ${SANITIZER_CFLAGS-} -std=c11 -Wl,--as-needed"

# works PACKAGE OUTPUT FILE...: with each kind of library that is installed.
works() {
  if [[ -e $libdir/libchplgpu.so ]]; then
    "$PKG_CONFIG" --cflags --libs "$1" | xargs "${cc[@]}" "${@:3}" -Wl,-rpath,"$libdir" -o shared
    needs_runtime shared || fail "$1 did not give the shared library"
    prints "$2" ./shared
  fi
  if [[ -e $libdir/libchplgpu.a ]]; then
    "$PKG_CONFIG" --cflags --libs --static "$1" | sed -E 's/-l(chplgpu[-a-z]*)/-l:lib\1.a/g' |
      xargs "${cc[@]}" "${@:3}" -o static
    ! needs_runtime static || fail "$1 did not give the static library"
    prints "$2" ./static
  fi
}

triple_kernel triple.c
"$kernel_compiler" -MD triple.c
[[ -z ${tree-} ]] || has triple.d 'moved.*tree/.*/chpl-gpu-device\.h'
works chpl-gpu 297 "$project/main.c" triple.o
works chpl-gpu-mlir 7 "$project/mlir.c"
! "$PKG_CONFIG" --exists chpl-gpu-mpi || works chpl-gpu-mpi 1 "$project/mpi.c"
prints "chpl-gpu-info $("$PKG_CONFIG" --modversion chpl-gpu)" \
  "$(variable bindir)/chpl-gpu-info" --version

# With the C library static too, ROCm is refused, since loading it would crash.
if [[ -e static && -z ${SANITIZERS-} && $("${cc[@]}" -print-file-name=libc.a) == /* ]]; then
  "$PKG_CONFIG" --cflags --libs --static chpl-gpu |
    xargs "${cc[@]}" -static "$project/main.c" triple.o -o all-static 2>log || fail "$(cat log)"
  CHPL_GPU=cpu prints 297 ./all-static
  CHPL_GPU=amd fails 'cannot start' ./all-static
fi

# The shared library runs the moved tree's chpl-gpu-jit. A static program has to be shown the way.
[[ -n ${tree-} ]] || exit 0
helper=$(in_tree chpl-gpu-jit)
mv "$helper" "$helper.real"
printf '#!/bin/sh\ntouch ran && exec "%s.real" "$@"\n' "$helper" >"$helper"
chmod +x "$helper"
"$kernel_compiler" --arch ir triple.c
PATH=$PATH:${helper%/*} works chpl-gpu 297 "$project/main.c" triple.o
if [[ -e shared ]]; then
  rm ran
  prints 297 ./shared
  [[ -e ran ]] || fail "the runtime did not run its own tree's chpl-gpu-jit"
fi
