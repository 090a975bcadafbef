#!/bin/bash
# Each of the library's folders includes the headers, and links to the symbols, of lower ones only.
# shellcheck source=tests/cc/common.sh
. "${top_srcdir:?}/tests/cc/common.sh"

# From the top down. Folders that are joined by a comma share a level, and may not use each other.
# The front ends at the top are libraries of their own, which see the public interface alone.
order="runtime/mlir,runtime/mpi"
for layer in ${RUNTIME_LAYERS:?}; do
  [[ $layer == formats ]] && order+=" gpu/cuda,gpu/amd,gpu/cpu gpu/vendor"
  order+=" runtime/$layer"
done
order+=" gpu"

# Prints USER USED WHAT, for each include of one of our headers.
includes() {
  (cd "$top_srcdir" && grep -rE '^ *# *include *"' runtime gpu) |
    sed -nE 's/^([^:]*):[^"]*"([^"]*\/[^"]*)".*/\1 \2 include/p'
}

# The same for each symbol that one object leaves undefined and another defines.
symbols() (
  cd "$top_builddir" || exit
  (cd "$top_srcdir" && find runtime gpu -name '*.[cS]') | while read -r source; do
    name=${source##*/}
    for object in "${source%/*}"/{.libs/,}{*_la-,}"${name%.?}".o; do
      [[ -e $object ]] && echo "$object" && break
    done
  done | xargs nm -AgP | sed 's|/\.libs/|/|; s|: | |' | awk '$3 ~ /^[Uwv]$/ { wanted[$1 " " $2]; next }
              { home[$2] = $1 }
              END { for (use in wanted) {
                      split(use, part)
                      if (part[2] in home) print part[1], home[part[2]], part[2] } }'
)

# Reads those lines, and fails after printing the ones that break the order.
check() {
  awk -v order="$order" '
    function folder(path, part) {
      return split(path, part, "/") > 2 ? part[1] "/" part[2] : part[1]
    }
    function complain(why) { print $1 " uses " $2 " (" $3 "): " why; broken = 1 }
    BEGIN { for (n = split(order, levels); n; n--)
              for (k = split(levels[n], peers, ","); k; k--) level[peers[k]] = n }
    { user = folder($1); used = folder($2) }
    user == used || used !~ /^(runtime|gpu|compiler|tests|util)/ { next }
    !(user in level && used in level) { complain("a folder has no place in the order"); next }
    level[used] <= level[user] { complain("that is not a lower layer"); next }
    level[user] == 1 && $3 !~ /^chpl_gpu_/ { complain("that is not public") }
    END { exit broken }'
}

includes >uses
symbols >>uses
grep -q '^runtime/ops/.* runtime/queue/.* include$' uses || fail "no includes were found"
grep -q '^runtime/ops/.* runtime/queue/.* chg_' uses || fail "no symbols were found"
check <uses || fail "the uses above break the order of the layers"

# The check can fail.
for use in 'runtime/base/a.c runtime/ops/launch/b.h include' 'gpu/cpu/a.c gpu/cuda/b.c chg_b' \
  'gpu/cuda/a.c runtime/device/b.c chg_b' 'runtime/mpi/a.c runtime/base/b.c chg_b' \
  'runtime/new/a.c runtime/base/b.h include'; do
  ! check <<<"$use" >/dev/null || fail "'$use' went unnoticed"
done
