#!/bin/bash
# AMD's code object manager finds in our code objects what the container states.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

rocm=${ROCM_PATH:-/opt/rocm}
read -ra compiler <<<"$CC -I/usr/include/amd_comgr -I$rocm/include/amd_comgr -I$rocm/include"
"${compiler[@]}" -E -include amd_comgr.h -xc /dev/null >/dev/null 2>&1 ||
  skip "amd_comgr.h was not found (package libamd-comgr-dev)"
"${compiler[@]}" "$top_srcdir/tests/cc/comgr.c" -o comgr -L"$rocm/lib" -Wl,-rpath,"$rocm/lib" \
  -lamd_comgr

amd_layouts --arch amd,gfx90a:xnack-
for target in gfx90a gfx942 gfx1030 gfx1100 gfx90a:xnack-; do
  ./comgr <"$target.hsaco" | sed "s/^/$target /"
done >found
diff stated found

# ROCm 5.2 has no names for the later processors.
for target in gfx90a gfx1030 gfx90a:xnack-; do
  ./comgr target <"$target.hsaco" >name
  has name "^amdgcn-amd-amdhsa--$target$"
done
