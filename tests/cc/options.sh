#!/bin/bash
# The command line, the files that the tool writes, and the object.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/common.sh"

triple_kernel k.c
"$tool" --help >out && has out '^Usage: chpl-gpu-cc'
"$tool" --version >out && has out '^chpl-gpu-cc [0-9]'
refuses 'no input files'
refuses "unknown option '--frob'" --frob k.c
refuses '-o needs a value' k.c -o
refuses "no target 'sm_9x'" --arch cpu,sm_9x k.c
refuses '--arch needs a value' --arch= k.c
refuses 'not a C identifier' --handle 'a b' k.c
refuses 'not a C identifier' --handle=9a k.c
refuses 'cannot be named' --arch cpu --handle chpl_gpu_register_image k.c
refuses 'not Linux on' --target=riscv64-linux-gnu k.c
refuses 'cannot read absent.c: No such file' absent.c
refuses 'must end in' log
refuses 'both an input and an output' k.c -o ./k.c
refuses 'cannot write absent/k.o' --arch cpu k.c -o absent/k.o
refuses 'cannot run /absent/clang' --clang /absent/clang k.c
refuses 'needs a single target' --code-only --arch cpu k.c

# Targets, however they are spelt.
builds --arch ' CPU, Compute_80' --arch cpu k.c
has k.o '\.target sm_80'
lacks k.o '\.target sm_70'
builds --arch cpu k.c
lacks k.o '\.target'
refuses "--cpu-targets: 'cpu' is not a target of cpu" --cpu-targets cpu k.c
refuses "--amd-targets: 'sm_90' is not a target of amd" --amd-targets sm_90 k.c
if [[ $(uname -m) == x86_64 ]]; then
  has k.o x86-64-v4
  builds --cpu-targets ' X86-64-v3' --arch cpu k.c
  has k.o x86-64-v3
  lacks k.o x86-64-v4
  refuses 'for cpu: the object is for x86_64' --cpu-targets x86-64,aarch64 --arch cpu k.c
fi

# A target that another process builds, beside the first, has the same code as if it were alone.
builds --code-only --arch compute_70 k.c -o alone
builds --arch cpu,compute_70 k.c
tr -d '\0\n' <k.o | grep -aFq -f <(tr -d '\n' <alone) || fail 'the PTX differs'
"$tool" -mcpu=gfx1201 -march=native --arch cpu k.c 2>log
has log 'warning: -mcpu=gfx1201 is ignored; --arch'
lacks log native

# What build systems pass.
mkdir inc system
echo '#define FROM_INC 1' >inc/a.h
echo '#define FROM_SYSTEM 2' >system/b.h
echo '#define FORCED 3' >forced.h
kernel flags.c <<'KERNEL'
#include "a.h"
#include <b.h>
#ifdef GONE
#error -U was ignored
#endif
_Static_assert(FROM_INC + FROM_SYSTEM + FORCED == SUM && __STDC_VERSION__ == 201710, "");
CHPL_GPU_KERNEL void k(void) {}
KERNEL
flags=(--arch cpu -c -fPIC -DPIC -I inc -isystem system -include forced.h -D SUM=6 -DGONE -UGONE
  -std=gnu17 -O3 -g -Wall -Werror -Wlogical-op -pthread -fstack-protector-strong -fcf-protection
  -march=native -flto=auto -fvisibility=hidden flags.c)
builds "${flags[@]}" -MMD -o 'out put.o'
has 'out put.d' '^out\\ put.o: flags.c'
has 'out put.d' 'inc/a.h'
lacks 'out put.d' 'system/b.h'
builds "${flags[@]}" -MD -MP -MT target.lo -MF deps
has deps '^target.lo: flags.c'
has deps '^system/b.h:$'
"$top_builddir/libtool" --quiet --tag=CC --mode=compile "$tool" --arch cpu -c k.c -o k.lo
has k.lo 'pic_object='

# The same bytes from any folder; a failure leaves the old object; nothing else is left behind.
mkdir one two temporary
for folder in one two; do
  cp k.c $folder
  (cd $folder && TMPDIR=$scratch/temporary "$tool" k.c)
done
cmp one/k.o two/k.o
echo 'int broken(' >>one/k.c
TMPDIR=$scratch/temporary refuses 'error: expected' one/k.c -o one/k.o
lacks log 'clang.*: error'
cmp one/k.o two/k.o
[[ $(find one temporary -type f | wc -l) == 2 ]] || fail "files were left: $(find one temporary)"
builds --arch cpu k.c -o /dev/null

# Standard output, also by a link like /dev/stdout while it goes to a file.
ln -s /proc/self/fd/1 stdout
for name in - stdout; do
  builds --code-only --arch compute_70 k.c -o $name >printed
  has printed '\.entry k\('
done
[[ -L stdout && ! -e ./- ]] || fail 'standard output was taken for a file to replace'

# shellcheck disable=SC2016 # a name, not a command
for name in '-dash' '@at' 'a "b" $(c) `d`;%s' $'new\nline' 'é'; do
  cp k.c "./$name.c"
  builds --arch cpu -g -- "$name.c"
  [[ -s $name.o ]] || fail "no object for $name.c"
done

builds --handle mine k.c
readelf -W --syms --sections k.o >out
has out 'OBJECT +GLOBAL +HIDDEN +[0-9]+ mine$'
has out '\.init_array\.00101 +INIT_ARRAY'
has out '\.fini_array\.00101 +FINI_ARRAY'
has out '\.note\.GNU-stack +PROGBITS( +[0-9a-f]+){4} +0 '
has out '\.rodata +PROGBITS.* A +0 +0 64$'
link program "$top_srcdir/tests/cc/driver.c" k.o
[[ $(./program) == 297 ]] || fail 'the kernel gave a wrong result'
