# shellcheck shell=bash
# What the tests of an installed tree share.
original_path=$PATH
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?run this with make check}/tests/jit/common.sh"
PATH=$original_path # nothing may come from the build folder
unset LD_LIBRARY_PATH MAKEFLAGS MFLAGS MAKELEVEL PKG_CONFIG_SYSROOT_DIR
export CHPL_GPU_CACHE_DIR=off
export project=$top_srcdir/tests/install/project

# in_stage GOAL: make's, with stage/ as DESTDIR.
in_stage() {
  "$MAKE" -C "$top_builddir" "$1" DESTDIR="$scratch/stage" &>log || fail "make $1: $(cat log)"
}

# install_and_move FOLDER: sets $tree.
install_and_move() {
  tree=$scratch/$1
  in_stage install
  mv "stage$INSTALL_PREFIX" "$tree"
  [[ ! -e stage || -z $(find stage ! -type d) ]] ||
    skip "install: a tree cannot be moved if some of its folders are outside the prefix"
}

# in_tree NAME: prints the path of the installed file, or fails if there is none.
in_tree() { find "$tree" -name "$1" | grep .; }

# needs_runtime PROGRAM: as a shared library, its own or another's.
needs_runtime() { [[ $(readelf -d "$1") == *libchplgpu* ]]; }
