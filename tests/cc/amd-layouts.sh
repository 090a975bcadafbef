#!/bin/bash
# LLVM's own tools find in AMD code objects what the container states.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

readobj=$(llvm_tool llvm-readobj) || skip 'llvm-readobj is not beside clang'
amd_layouts --arch amd,gfx1201,gfx908:xnack-:sramecc+

for target in gfx90a gfx942 gfx1030 gfx1100 gfx1201 gfx908:sramecc+:xnack-; do
  "$readobj" --file-header --notes "$target.hsaco" >notes
  has notes 'ABIVersion: 2$' # code object version 4
  grep -Eq "^amdhsa.target: +'?amdgcn-amd-amdhsa--${target/+/\\+}'?$" notes || fail "not $target"
  [[ $target == gfx9* ]] && lanes=64 || lanes=32
  for fact in "wavefront_size: $lanes" 'max_flat_workgroup_size: 1024' 'group_segment_fixed_size: 0'; do
    [[ $(grep -c "\.$fact$" notes) == 5 ]] || fail "not every kernel for $target has $fact"
  done
  awk -v target="$target" '{ key = $(NF - (NF > 1)) }
    key == ".offset:" { layout = layout " " $NF }
    key == ".size:" { layout = layout "+" $NF }
    key == ".name:" { print target, $NF layout; layout = "" }' notes
done >found
diff stated found

# Embedded as ready-made code, they are read by way of their metadata, alone or in a bundle.
builds gfx90a.hsaco gfx942.hsaco -o again.o
"$top_builddir/tests/cc/layouts" <again.o | diff - <(grep -E '^gfx(90a|942)' stated)
if bundler=$(llvm_tool clang-offload-bundler); then
  entry=hipv4-amdgcn-amd-amdhsa-
  "$bundler" -type=o -bundle-align=4096 -input=/dev/null -input=gfx90a.hsaco -input=gfx942.hsaco \
    "-targets=host-x86_64-unknown-linux-gnu,$entry-gfx90a,$entry-gfx942" -output=both.hipfb
  builds both.hipfb
  cmp again.o both.o
fi
