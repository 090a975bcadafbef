#!/bin/bash
# What cannot be mapped is refused by name off NVIDIA, with its source line. NVIDIA keeps the PTX.
# shellcheck source=tests/cc/common.sh
. "$(dirname "$0")/../cc/common.sh"

# kernel_of CALL [LINE...]: writes k.ll, whose kernel stores what the call gives.
kernel_of() {
  printf '%s\n' 'target triple = "nvptx64-nvidia-cuda"' "${@:2}" \
    'define ptx_kernel void @k(ptr %out, i32 %x, i64 %wide) {' "  %y = call i32 $1" \
    '  store i32 %y, ptr %out' '  ret void' '}' >k.ll
}

# assembly TEXT: $1 has 32 bits and $2 has 64.
assembly() { kernel_of "asm \"$1\", \"=r,r,l\"(i32 %x, i64 %wide)"; }

while IFS='|' read -r text words; do
  assembly "$text"
  refuses "'k' uses inline PTX \\($words, which only NVIDIA has" --arch cpu k.ll
done <<'CASES'
mov.u32 $0, 0; tex.1d.v4.s32.s32 {$0, _, _, _}, [$2, {$1}];|tex.1d.*\) for textures
suld.b.1d.b32.trap {$0}, [$2, {$1}];|suld.*\) for surfaces
{ ldmatrix.sync.aligned.m8n8.x1.b16 {$0}, [$2]; }|ldmatrix.*\) for tensor cores
cp.async.wait_all; mov.u32 $0, 0;|cp.async.wait_all\) for asynchronous copies
prmt.b32.f4e $0, $1, $1, $1;|prmt.b32.f4e.*\)
add.u32 $0, $1, $1, $1;|add.u32.*\)
add.u32 $0, $1;|add.u32.*\)
add.u32 $0, $1, $7;|add.u32.*\)
addc.u32 $0, $1, $1;|addc.*\)
mov.u32 $0, %smid;|mov.u32 .0, %smid\)
ld.shared.u32 $0, [$1];|ld.shared.*\)
bar.sync 1, 64; mov.u32 $0, 0;|bar.sync 1, 64\)
again: mov.u32 $0, 0; bra again;|again: mov.*\)
CASES

kernel_of '@llvm.nvvm.txq.width(i64 %wide)' 'declare i32 @llvm.nvvm.txq.width(i64)'
for target in cpu gfx90a; do
  refuses "'k' calls 'llvm.nvvm.txq.width' for textures, which only NVIDIA has" --arch $target k.ll
done
builds --code-only --arch compute_70 k.ll -o k.ptx
has k.ptx 'txq.width'

# NVIDIA gets the text as it is, in the oldest PTX that has it, but for what PTX no longer has.
# shellcheck disable=SC2016 # these are LLVM's operands
{
  assembly 'bfind.u32 $0, $1;'
  builds --code-only --arch compute_70 k.ll -o k.ptx
  has k.ptx 'bfind.u32 %r'
  has k.ptx '^\.version 7\.4'
  assembly 'add.bf16x2 $0, $1, $1;'
  builds --code-only --arch compute_90 k.ll -o k.ptx
  has k.ptx 'add.bf16x2 %r'
  has k.ptx '^\.version 8\.0'
  assembly 'shfl.down.b32 $0, $1, 1, 31;'
  builds --code-only --arch compute_70 k.ll -o k.ptx
  has k.ptx 'shfl.sync.down.b32'
  lacks k.ptx 'shfl.down'

  # Where no PTX is named, what older GPUs lack is built for the GPU that the IR names.
  assembly 'fma.rn.bf16x2 $0, $1, $1, $1;'
  builds --arch nvidia k.ll
  has k.o '^\.target sm_80'
  assembly 'add.bf16x2 $0, $1, $1;'
  sed -i '/^define/s/{ *$/"target-cpu"="sm_90" {/' k.ll
  builds --arch nvidia k.ll
  has k.o '^\.target sm_90'
}

# The line is the kernel's own, although the helper has been inlined.
cat >lines.cu <<'CUDA'
static __attribute__((device)) int processor() {
  return __nvvm_read_ptx_sreg_smid();
}
extern "C" __attribute__((global)) void k(int *out) {
  *out = processor();
}
CUDA
"$CLANG" -x cuda --cuda-device-only --cuda-gpu-arch=sm_70 --cuda-feature=+ptx70 -nocudainc \
  -nocudalib -w -O1 -gline-tables-only -emit-llvm -c lines.cu -o lines.bc
refuses "lines.cu:5: 'k' calls 'llvm.nvvm.read.ptx.sreg.smid'" --arch cpu lines.bc
kernel lines.c <<'KERNEL'
void missing(void);
CHPL_GPU_KERNEL void k(void) {
  missing();
}
KERNEL
refuses "lines.c:4: 'k' calls 'missing'" -g --arch cpu lines.c
