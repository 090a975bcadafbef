; Neutral IR, as a compiler writer would emit it from docs/ir.md: no triple, layout or attributes.

declare i64 @chpl_gpu_global_id()
declare i32 @chpl_gpu_getThreadIdxX()
declare i32 @chpl_gpu_getBlockDimX()
declare void @chpl_gpu_force_sync()
declare ptr @chpl_gpu_dynamic_shared()
declare i32 @chpl_gpu_shuffle_32(i32, i32)
declare i32 @chpl_gpu_lane_id()
declare void @chpl_gpu_halt_at(ptr, i32, i64, ptr, ...)
declare i32 @printf(ptr, ...)
declare double @llvm.exp.f64(double)

@ir_offset = global i64 5
@tile = internal global [128 x i32] undef, section "chpl_gpu_shared"
@file = private constant [9 x i8] c"prog.src\00"
@complaint = private constant [20 x i8] c"%d is out of bounds\00"
@greeting = private constant [11 x i8] c"%s %d %.2f\00"
@word = private constant [3 x i8] c"IR\00"

; a[i] = i * by + ir_offset
define void @ir_ramp(ptr %a, i64 %by, i64 %n) section "chpl_gpu_kernel" {
  %i = call i64 @chpl_gpu_global_id()
  %inside = icmp slt i64 %i, %n
  br i1 %inside, label %body, label %done
body:
  %offset = load i64, ptr @ir_offset
  %scaled = mul i64 %i, %by
  %value = add i64 %scaled, %offset
  %place = getelementptr i64, ptr %a, i64 %i
  store i64 %value, ptr %place
  br label %done
done:
  ret void
}

define internal i32 @from_opposite_thread(ptr %memory, i32 %value) {
  %t = call i32 @chpl_gpu_getThreadIdxX()
  %size = call i32 @chpl_gpu_getBlockDimX()
  %own = getelementptr i32, ptr %memory, i32 %t
  store i32 %value, ptr %own
  call void @chpl_gpu_force_sync()
  %back = xor i32 %t, -1
  %opposite = add i32 %size, %back
  %other = getelementptr i32, ptr %memory, i32 %opposite
  %result = load i32, ptr %other
  ret i32 %result
}

; a[i] = the opposite element of its block + 1000 * the same of its neighbour. Adds them all up.
define void @ir_cooperate(ptr %a, ptr %total) section "chpl_gpu_kernel" {
  %i = call i64 @chpl_gpu_global_id()
  %place = getelementptr i32, ptr %a, i64 %i
  %value = load i32, ptr %place
  %opposite = call i32 @from_opposite_thread(ptr @tile, i32 %value)
  %lane = call i32 @chpl_gpu_lane_id()
  %next = xor i32 %lane, 1
  %beside = call i32 @chpl_gpu_shuffle_32(i32 %value, i32 %next)
  %dynamic = call ptr @chpl_gpu_dynamic_shared()
  %far = call i32 @from_opposite_thread(ptr %dynamic, i32 %beside)
  %scaled = mul i32 %far, 1000
  %result = add i32 %opposite, %scaled
  store i32 %result, ptr %place
  atomicrmw add ptr %total, i32 %value monotonic
  ret void
}

define void @ir_exponential(ptr %result, { i8, double } %pair) section "chpl_gpu_kernel" {
  %x = extractvalue { i8, double } %pair, 1
  %y = call double @llvm.exp.f64(double %x)
  store double %y, ptr %result
  ret void
}

define void @ir_halt(i32 %index) section "chpl_gpu_kernel" {
  call void (ptr, i32, i64, ptr, ...) @chpl_gpu_halt_at(ptr @file, i32 12, i64 3, ptr @complaint, i32 %index)
  unreachable
}

define void @ir_print() section "chpl_gpu_kernel" {
  call i32 (ptr, ...) @printf(ptr @greeting, ptr @word, i32 -7, double 2.5)
  ret void
}
