#!/bin/bash
# The helper links its own code, and runs no other program. What it makes agrees with lld's.
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?}/tests/jit/common.sh"

# jit TARGET IR: leaves the helper's library in ours.so.
jit() {
  "$helper" "$1" <"$2" >container
  lacks container 'Linker: '
  tail -c +$(($(grep -abom1 $'\x7fELF' container | head -n 1 | cut -d: -f1) + 1)) container >ours.so
  readelf -aW --debug-dump=frames ours.so 2>log >/dev/null
  [[ ! -s log ]] || fail "readelf complains: $(cat log)"
}

# The host's library has the versions of symbols that a linker gives.
module maths <<'C'
#include <math.h>
#include <string.h>
static __attribute__((noinline)) int64_t id(void) { return chpl_gpu_global_id(); }
const char *words[] = {"first", "second"};
char copy[1 << 20];
K((memcpy(copy, words[n / 100], n / 20), copy[4] + id() + (int64_t)lgamma(n) + (int64_t)fmod(n, 7)))
C
says $((110 + 99 + 359 + 2)) maths.bc run:maths.bc
host=$(uname -m | tr _ -)
builds --code-only --arch "$host" maths.bc -o by-lld.so
jit "$host" maths.bc
for library in ours by-lld; do
  readelf -W --dyn-syms $library.so | awk '/ UND / && $8 { print $8 }' | sort >$library.needs
done
has ours.needs '^memcpy@GLIBC'
diff ours.needs by-lld.needs

# AMD's code cannot run here. So lld is told to put each section where the helper has, and then both
# must hold the same bytes, symbols and relocations.
module variables <<'C'
int64_t counts[100], first = 7, *places[] = {&counts[3], &first};
static const char *const words[] = {"one", "two", "three"};
static int64_t kept;
static __attribute__((noinline)) int64_t far(int64_t n) { return kept += *places[n % 2] + counts[n % 7]; }
K(far(n) + far(first) + words[n % 3][1])
C
cat >placing-lld <<SCRIPT
#!/bin/sh
exec '$LLD' -O0 -z norelro -T '$scratch/places' "\$@"
SCRIPT
chmod +x placing-lld

sections() { readelf -SW ours.so | sed -n 's/^ *\[ *[0-9]*\] //p' | awk '$2 ~ /BITS|NOTE/ && $7 ~ /A/ && $5 !~ /^0*$/'; }
contents() {
  local name
  for name in $(sections | cut -d' ' -f1); do readelf -x "$name" "$1" | grep '^  0x' || true; done
  readelf -W --dyn-syms "$1" | awk '$1 ~ /^[1-9]/ { print $2, $3, $4, $5, $8 }' | sort
  readelf -rW "$1" | awk '/R_AMDGPU/ { print $1, $3, $4 }' | sort
  readelf -h "$1" | grep -E 'ABI|Type|Flags'
}

for target in gfx90a gfx1101; do
  jit $target variables.bc
  {
    echo 'SECTIONS {'
    sections | sort -b -k3,3 | awk '{ print $1, "0x" $3, ": { *(" $1 ") }" }'
    printf '%s : { *(%s) }\n' .dynsym{,} .dynstr{,} .hash{,} .gnu.hash{,} .rela.dyn{,} .dynamic{,}
    echo '}'
  } >places
  builds --lld "$scratch/placing-lld" --code-only --arch $target variables.bc -o by-lld.so
  contents ours.so >ours.txt
  has ours.txt R_AMDGPU_RELATIVE64
  diff ours.txt <(contents by-lld.so)
done
"$helper" gfx999 <variables.bc >/dev/null 2>log && fail "an unknown processor was taken"
has log 'no such processor'

# NVIDIA's driver compiles its PTX.
"$helper" sm_90 <variables.bc >container
has container '\.target sm_90'
lacks container $'\x7fELF'
