#!/bin/bash
# Embedding code that something else compiled.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

# ptx FILE TARGET KERNEL
ptx() {
  printf '.version 7.0\n.target %s\n.address_size 64\n.visible .entry %s()\n{\n\tret;\n}\n' \
    "$2" "$3" >"$1"
}

# images OBJECT COUNT
images() {
  [[ $(nm "$1" | grep -c 'chpl_gpu\.container') == "$2" ]] || fail "$1 does not hold $2 images"
}

ptx old.ptx sm_70 first
ptx NEW.PTX sm_80 first
ptx other.ptx sm_70 second
triple_kernel k.c

builds --handle both old.ptx NEW.PTX -o both.o
images both.o 1
has both.o 'target sm_70'
has both.o 'target sm_80'
builds --arch cpu old.ptx other.ptx k.c NEW.PTX -o all.o
images all.o 3
link program "$top_srcdir/tests/cc/driver.c" all.o
[[ $(./program) == 297 ]] || fail 'the kernel gave a wrong result'
refuses 'names one image, but these inputs make 2' --handle h old.ptx other.ptx

: >empty.cubin
refuses '^chpl-gpu-cc: error: empty.cubin: .' empty.cubin
echo 'not an image' >text.fatbin
refuses '^chpl-gpu-cc: error: text.fatbin: .' text.fatbin
head -c 100 both.o >cut.hsaco
refuses '^chpl-gpu-cc: error: cut.hsaco: .' cut.hsaco
mkdir folder.ptx
refuses 'cannot read folder.ptx: Is a directory' folder.ptx
