# shellcheck shell=bash
# What the tests of the ABI share: reading the public headers.
# shellcheck source=tests/cc/common.sh
. "${top_srcdir:?run this with make check}/tests/cc/common.sh"
abi=$top_srcdir/tests/abi
libraries=$top_builddir/.libs
[[ -e $libraries/libchplgpu.so ]] || skip "abi: needs the shared libraries"

# The headers are copied, so that a test can change them. MPI_Comm is each MPI's own affair.
copy_headers() {
  rm -rf headers
  mkdir headers
  cp "$top_srcdir"/include/*.h "$top_builddir/include/chpl-gpu-config.h" \
    "$top_srcdir/runtime/mlir/mgpu.h" headers
  chmod u+w headers/*
  echo 'typedef struct mpi_communicator *MPI_Comm;' >headers/mpi.h
}

# includes HEADER...
includes() { printf '#include <%s>\n' "$@"; }

# declarations HEADER...: what they declare, as declarations.awk prints it.
declarations() {
  {
    grep -h '^#include <' headers/*.h
    echo 'typedef int the_headers_start_here;'
    includes "$@"
  } | "$CLANG" -std=c11 -Iheaders -fsyntax-only -fno-color-diagnostics -Xclang -ast-dump -xc - |
    awk -f "$abi/declarations.awk"
}

copy_headers
