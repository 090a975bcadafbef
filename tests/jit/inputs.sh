#!/bin/bash
# What is refused and why, what chpl-gpu-cc embeds, and NVVM IR for each vendor.
# shellcheck source=tests/jit/common.sh
. "${top_srcdir:?}/tests/jit/common.sh"
multiplier good.ll 3

# rejects REGEX SED-SCRIPT
rejects() {
  sed "$2" good.ll >bad.ll
  fails "$1" "$driver" plain bad.ll
}
rejects 'invalid IR: .*does not dominate' 's/store i64 %value/store i64 %late/; s/^  br label %done/  %late = add i64 %i, 1\n&/'
rejects "'k' calls 'llvm.nvvm.made.up'" 's/chpl_gpu_global_id/llvm.nvvm.made.up/; 1i target triple = "nvptx64-nvidia-cuda"'
rejects "'chpl_gpu_warp_size' with the wrong type; it is i32" 's/global_id/warp_size/'
rejects "'chpl_gpu_getBlockIdxX' with the wrong type; it is i32" 's/global_id/getBlockIdxX/'
rejects '64-bit pointers' '1i target datalayout = "e-p:32:32"'
rejects 'is for amdgcn' '1i target triple = "amdgcn-amd-amdhsa"'
# A fatal error of LLVM's is an ordinary one of the runtime's.
rejects 'LLVM: Cannot select.*amdgcn' 's/chpl_gpu_global_id/llvm.amdgcn.s.memtime/'

# only_on_the_cpu REGEX VALUE-LINES DEFINITIONS: the lines pass %value on as %passed.
only_on_the_cpu() {
  { sed "s/store i64 %value/$2\n  store i64 %passed/" good.ll && echo "$3"; } >host.ll
  prints 297 "$driver" plain host.ll
  refuses "$1" --arch compute_70 host.ll
  refuses "$1" --arch gfx90a host.ll
}
only_on_the_cpu "'t' is thread-local" \
  'store volatile i64 %value, ptr @t\n%passed = load volatile i64, ptr @t' \
  '@t = internal thread_local global i64 0'
only_on_the_cpu 'cannot have an ifunc' '%passed = call i64 @f(i64 %value)' \
  '@f = internal ifunc i64 (i64), ptr @pick
   define internal i64 @same(i64 %x) { ret i64 %x }
   define internal ptr @pick() { ret ptr @same }'
[[ $(uname -m) != x86_64 ]] || only_on_the_cpu "'k' uses long double" \
  '%long = sitofp i64 %value to x86_fp80\n%passed = fptosi x86_fp80 %long to i64' ''

# NVVM IR may make its locals in their own address space.
sed 's/^  store i64 %value/  %locals = alloca [100 x i64], addrspace(5)\
  %local = getelementptr i64, ptr addrspace(5) %locals, i64 %i\
  store volatile i64 %value, ptr addrspace(5) %local\
  %generic = addrspacecast ptr addrspace(5) %local to ptr\
  %passed = load volatile i64, ptr %generic\
  store i64 %passed/' good.ll >locals.ll
prints 297 "$driver" plain locals.ll
builds --arch compute_70,gfx90a locals.ll

builds --code-only --arch ir good.ll -o good.bc
prints 297 "$driver" plain good.bc
head -c 400 good.bc >cut.bc
refuses 'invalid IR' cut.bc
# The first digit of the producer's version is bits 158 to 163, where 9 is written as 61.
read -r low high < <(od -An -tu1 -j19 -N2 good.bc)
cp good.bc newer.bc
printf %b "$(printf '\\x%02x' $((low & 63 | (61 & 3) << 6)) $((high & 240 | 61 >> 2)))" |
  dd of=newer.bc bs=1 seek=19 conv=notrunc status=none
fails 'from LLVM 9[0-9], which is newer than the LLVM [0-9]+' "$driver" plain newer.bc

# An object runs on a device that it was not built for, unless its IR is left out.
triple_kernel k.c
builds --arch compute_70 k.c -o spare.o
builds --arch compute_70 --no-ir k.c -o bare.o
multiplier five.ll 5
builds --code-only --arch ir five.ll -o five.bc
builds --arch cpu five.bc -o five.o
link spare "$top_srcdir/tests/jit/driver.c" spare.o
link bare "$top_srcdir/tests/jit/driver.c" bare.o
link both "$top_srcdir/tests/jit/driver.c" spare.o five.o
prints 297 ./spare plain
fails 'no code for device 0 .*compute_70' ./bare plain
prints 495 ./both plain
fails 'more than one' ./both plain good.ll

# So does one whose ready code fits the device, but is refused by the loader.
"$CLANG" "--ld-path=$LLD" -shared -xc /dev/null -o libgone.so
cat >needy-lld <<SCRIPT
#!/bin/sh
exec '$LLD' "\$@" --no-as-needed -L. -lgone
SCRIPT
chmod +x needy-lld
builds --arch cpu --lld "$scratch/needy-lld" k.c -o spare.o
builds --arch cpu --lld "$scratch/needy-lld" --no-ir k.c -o bare.o
rm libgone.so
link spare "$top_srcdir/tests/jit/driver.c" spare.o
link bare "$top_srcdir/tests/jit/driver.c" bare.o
prints 297 ./spare plain
fails 'libgone\.so' ./bare plain

# NVIDIA gets its own instructions and launch bounds back.
nvvm=$top_srcdir/tests/conformance/ir
builds --code-only --arch compute_70 "$nvvm/nvvm.ll" -o nvvm.ptx
has nvvm.ptx 'shfl.sync.down.b32\s+%[fr][0-9]+\|%p'
has nvvm.ptx '\.maxntid 128'
has nvvm.ptx '\.const .*nvvm_weights'

mlir_opt=$(dirname "$CLANG")/mlir-opt
[[ -x $mlir_opt ]] || skip "all passed but MLIR's bitcode, which needs $mlir_opt"
"$mlir_opt" "$top_srcdir/tests/jit/sum.mlir" -gpu-lower-to-nvvm-pipeline=cubin-format=llvm >sum.out
printf %b "$(sed -n 's/\\\\/\\5C/g; s/\\/\\x/g; s/.*offload = "\(.*\)">.*/\1/p' sum.out)" >sum.bc
for size in 32 64; do
  CHPL_GPU_CPU_WARP_SIZE=$size "$driver" plain sum.bc >said
  has said '^the total is 4950$'
  has said '^4950$'
done
for target in sm_90 gfx90a:xnack- gfx1100; do
  "$helper" "$target" <sum.bc >container
  has container "${target%:*}|compute_90"
done
