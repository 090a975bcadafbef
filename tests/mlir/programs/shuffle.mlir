// The four shuffles in a block of four warps of 32. A lane with no partner gives -1.
func.func @shuffle() -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %n = arith.constant 128 : index
  %by = arith.constant 5 : i32
  %width = arith.constant 32 : i32
  %nobody = arith.constant -1 : i32
  %got = gpu.alloc host_shared () : memref<4x128xi32>
  gpu.launch blocks(%bi, %bj, %bk) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%i, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    %me = arith.index_cast %i : index to i32
    %across, %has_across = gpu.shuffle xor %me, %by, %width : i32
    %fixed, %has_fixed = gpu.shuffle idx %me, %by, %width : i32
    %below, %has_below = gpu.shuffle up %me, %by, %width : i32
    %above, %has_above = gpu.shuffle down %me, %by, %width : i32
    %r0 = arith.select %has_across, %across, %nobody : i32
    %r1 = arith.select %has_fixed, %fixed, %nobody : i32
    %r2 = arith.select %has_below, %below, %nobody : i32
    %r3 = arith.select %has_above, %above, %nobody : i32
    memref.store %r0, %got[%c0, %i] : memref<4x128xi32>
    memref.store %r1, %got[%c1, %i] : memref<4x128xi32>
    memref.store %r2, %got[%c2, %i] : memref<4x128xi32>
    memref.store %r3, %got[%c3, %i] : memref<4x128xi32>
    gpu.terminator
  }

  %none = arith.constant 0 : i64
  %right = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %none) -> i64 {
    %me = arith.index_cast %i : index to i32
    %lane = arith.remui %me, %width : i32
    %first = arith.subi %me, %lane : i32
    %w0 = arith.xori %me, %by : i32
    %w1 = arith.addi %first, %by : i32
    %below = arith.subi %me, %by : i32
    %has_below = arith.cmpi uge, %lane, %by : i32
    %w2 = arith.select %has_below, %below, %nobody : i32
    %above = arith.addi %me, %by : i32
    %end = arith.addi %first, %width : i32
    %has_above = arith.cmpi ult, %above, %end : i32
    %w3 = arith.select %has_above, %above, %nobody : i32
    %f0 = memref.load %got[%c0, %i] : memref<4x128xi32>
    %f1 = memref.load %got[%c1, %i] : memref<4x128xi32>
    %f2 = memref.load %got[%c2, %i] : memref<4x128xi32>
    %f3 = memref.load %got[%c3, %i] : memref<4x128xi32>
    %s0 = arith.cmpi eq, %f0, %w0 : i32
    %s1 = arith.cmpi eq, %f1, %w1 : i32
    %s2 = arith.cmpi eq, %f2, %w2 : i32
    %s3 = arith.cmpi eq, %f3, %w3 : i32
    %s01 = arith.andi %s0, %s1 : i1
    %s23 = arith.andi %s2, %s3 : i1
    %same = arith.andi %s01, %s23 : i1
    %point = arith.extui %same : i1 to i64
    %next = arith.addi %so_far, %point : i64
    scf.yield %next : i64
  }
  %t0 = gpu.wait async
  %t1 = gpu.dealloc async [%t0] %got : memref<4x128xi32>
  gpu.wait [%t1]
  return %right : i64
}
