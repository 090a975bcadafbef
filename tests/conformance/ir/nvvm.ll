; NVVM IR in the forms that Chapel and MLIR use, and that clang does not make from cuda.cu.
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
declare { float, i1 } @llvm.nvvm.shfl.sync.down.f32p(i32, float, i32, i32)

@chpl_haltFlag = addrspace(1) externally_initialized global i32 0
@chpl_nodeID = addrspace(1) externally_initialized global i32 -1
@nvvm_weights = addrspace(4) externally_initialized global [2 x i32] [i32 3, i32 4]
@0 = internal addrspace(3) global [65 x i32] undef
@__dynamic_shmem__0 = internal addrspace(3) global [0 x i8] undef, align 16

; a[t] = a[63 - t] * nvvm_weights[1] + chpl_nodeID, by way of every address space.
define ptx_kernel void @nvvm_spaces(ptr addrspace(1) %a) {
  %local = alloca i32
  %private = addrspacecast ptr %local to ptr addrspace(5)
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %place = getelementptr i32, ptr addrspace(1) %a, i32 %t
  %value = load i32, ptr addrspace(1) %place
  %own = getelementptr i32, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @0, i32 1), i32 %t
  store i32 %value, ptr addrspace(3) %own
  call void asm sideeffect "bar.sync 0;", "~{memory}"()
  %opposite = sub i32 64, %t
  %other = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @0 to ptr), i32 %opposite
  %swapped = load i32, ptr %other
  %dynamic = getelementptr i32, ptr addrspace(3) @__dynamic_shmem__0, i32 %t
  store volatile i32 %swapped, ptr addrspace(3) %dynamic
  %again = load volatile i32, ptr addrspace(3) %dynamic
  store volatile i32 %again, ptr addrspace(5) %private
  %kept = load volatile i32, ptr addrspace(5) %private
  %weight = load i32, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @nvvm_weights, i32 1)
  %node = load i32, ptr addrspacecast (ptr addrspace(1) @chpl_nodeID to ptr)
  %scaled = mul i32 %kept, %weight
  %result = add i32 %scaled, %node
  store i32 %result, ptr addrspace(1) %place
  ret void
}

; a[t] = t + 3 if that is in the same warp, else -1.
define void @nvvm_pairs(ptr %a) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %value = sitofp i32 %t to float
  %pair = call { float, i1 } @llvm.nvvm.shfl.sync.down.f32p(i32 -1, float %value, i32 3, i32 31)
  %moved = extractvalue { float, i1 } %pair, 0
  %in_range = extractvalue { float, i1 } %pair, 1
  %whole = fptosi float %moved to i32
  %result = select i1 %in_range, i32 %whole, i32 -1
  %place = getelementptr i32, ptr %a, i32 %t
  store i32 %result, ptr %place
  ret void
}

; a[y] = the number of rows - y, for more rows than a GPU launches at once.
define void @nvvm_rows(ptr %a) {
  %y = call range(i32 0, 65535) i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %rows = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y(), !range !4
  %left = sub i32 %rows, %y
  %place = getelementptr i32, ptr %a, i32 %y
  store i32 %left, ptr %place
  ret void
}

define void @nvvm_flag() {
  store i32 1, ptr addrspace(1) @chpl_haltFlag
  ret void
}

!nvvm.annotations = !{!0, !1, !2, !3}
!0 = !{ptr @nvvm_pairs, !"kernel", i32 1}
!1 = !{ptr @nvvm_pairs, !"maxntidx", i32 128}
!2 = !{ptr @nvvm_rows, !"maxntidx", i32 1, !"kernel", i32 1}
!3 = !{ptr @nvvm_flag, !"kernel", i32 1}
!4 = !{i32 1, i32 65536}
